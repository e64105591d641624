package simulate

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// The methods in this file say how steps and handlers belong together.

// Causes returns the handler steps that a step leads to, also through other handlers.
func (s *Step) Causes() (steps []*Step) {
	follow := func(step *Step) {
		for _, notification := range step.Notifies {
			for _, run := range notification.Runs {
				if !slices.Contains(steps, run) {
					steps = append(steps, run)
				}
			}
		}
	}
	follow(s)
	for i := 0; i < len(steps); i++ { // the list grows meanwhile
		follow(steps[i])
	}
	return steps
}

// Origin returns the step that led to a handler's, and the name that it
// notified. For any other step it returns the step itself and "".
func (s *Step) Origin() (cause *Step, notified string) {
	for len(s.Triggers) > 0 {
		s, notified = s.Triggers[0].Step, s.Triggers[0].Name
	}
	return s, notified
}

// Unit names what a step was written as a part of: its role's folder, or else its file.
func (s *Step) Unit() string {
	if s.Role != nil {
		return s.Role.Dir
	}
	return s.Pos.Path
}

// WrittenWith reports whether two steps are of one file or of one role.
func (s *Step) WrittenWith(other *Step) bool {
	return s.Pos.Path == other.Pos.Path || s.Unit() == other.Unit()
}

// InTreeOf reports whether two steps belong to one role of the play, or to roles that it includes.
func (s *Step) InTreeOf(other *Step) bool { return s.Role.root() == other.Role.root() }

func (r *RoleUse) root() *RoleUse {
	for r != nil && r.Parent != nil {
		r = r.Parent
	}
	return r
}

// NotifiesInVain reports whether a step has a notify that is never sent, as it never reports a change.
func (s *Step) NotifiesInVain() bool {
	return s.task != nil && len(s.task.Notify) > 0 && s.Changed == logic.False && !isInclude(s.task)
}

// WouldCause returns the effects that a handler has if it is notified, for the
// first item of its loop. It is nil for one that includes other tasks.
func (h *Handler) WouldCause() []effect.Effect {
	if h.would == nil && !isInclude(h.task) {
		h.would = append([]effect.Effect{}, h.effects()...)
	}
	return h.would
}

func (h *Handler) effects() []effect.Effect {
	t := &taskRun{Task: h.task, outer: h.scope, scope: h.scope.inherit(&h.task.Keywords), reached: logic.True, step: &Step{}}
	e := h.walker.newEnv(t.scope, logic.True)
	if loop := h.task.Loop; loop != nil {
		e = e.with(loop.Var, jinja.Index(e.loopList(loop), 0, e))
	}
	return effect.Of(newCall(t, &iteration{env: e, when: logic.True}))
}

// Includes reports whether a step is an include of tasks or of a role.
func (s *Step) Includes() bool { return s.task != nil && isInclude(s.task) }

// MayThrottle reports whether a step's `throttle` is a template that gives none by default.
func (s *Step) MayThrottle() bool {
	return s.Throttle == "" && s.run != nil && jinja.IsTemplate(s.run.scope.keywords.Throttle.Text())
}

// IsCommand reports whether a step runs a command line or a script.
func (s *Step) IsCommand() bool { return s.task != nil && effect.IsCommand(s.task.Module) }

// Calls reports whether the step's task is of a module.
func (s *Step) Calls(module string) bool { return s.task != nil && s.task.Module == module }

// NotifiesOthers reports whether a handler has a notify of its own.
func (h *Handler) NotifiesOthers() bool { return len(h.task.Notify) > 0 }

// HasLiteral reports whether a step writes an option out, with no variable in it.
func (s *Step) HasLiteral(option string) bool {
	return s.task != nil && s.task.Args[option] != nil && !jinja.IsTemplate(s.task.Args[option].Text())
}
