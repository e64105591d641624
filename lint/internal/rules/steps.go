package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// caused returns the handler steps that a step leads to, also through other handlers.
func caused(step *Step) (steps []*Step) {
	for queue := []*Step{step}; len(queue) > 0; queue = queue[1:] {
		for _, notification := range queue[0].Notifies {
			for _, run := range notification.Runs {
				if !slices.Contains(steps, run) {
					steps, queue = append(steps, run), append(queue, run)
				}
			}
		}
	}
	return steps
}

// refreshedBy returns the services that a step's handlers restart or reload.
func refreshedBy(step *Step) (services []string) {
	for _, handler := range caused(step) {
		for _, e := range handler.Events {
			if (e.Kind == effect.Restart || e.Kind == effect.Reload || e.Kind == effect.Stop) && !slices.Contains(services, e.Service) {
				services = append(services, e.Service)
			}
		}
	}
	return services
}

// writtenTogether reports whether two steps are of one file or of one role.
func writtenTogether(a, b *Step) bool {
	return a.Pos.Path == b.Pos.Path || a.Role != nil && b.Role != nil && a.Role.Role == b.Role.Role
}

// sameRoleTree reports whether two steps belong to one role of the play, or to roles that it includes.
func sameRoleTree(a, b *Step) bool {
	root := func(role *simulate.RoleUse) *simulate.RoleUse {
		for role != nil && role.Parent != nil {
			role = role.Parent
		}
		return role
	}
	return root(a.Role) == root(b.Role)
}

// origin returns the step that led to a handler's, and the name that it
// notified. For any other step it returns the step itself and "".
func origin(step *Step) (cause *Step, notified string) {
	for len(step.Triggers) > 0 {
		step, notified = step.Triggers[0].Step, step.Triggers[0].Name
	}
	return step, notified
}

// withBroken returns the steps, and those whose condition always raises, in run order.
func withBroken(p *Pass) []*Step {
	if len(p.Broken) == 0 {
		return p.Steps
	}
	steps := slices.Concat(p.Broken, p.Steps)
	slices.SortStableFunc(steps, func(a, b *Step) int { return a.Index - b.Index })
	return steps
}

func notifiesUnknown(step *Step) bool {
	return slices.ContainsFunc(step.Notifies, func(n *simulate.Notification) bool { return effect.Unknown(n.Name) })
}

func runsAlways(step *Step) bool {
	section := step.Section
	for block := step.Block; block != nil && section != simulate.Always; block = block.Parent {
		section = block.Section
	}
	return section == simulate.Always
}

// canStop reports whether a step's failure stops its host.
func canStop(step *Step) bool { return !step.IgnoresErrors && !step.NeverFails }
