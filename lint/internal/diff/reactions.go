package diff

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// reaction is what the run does because a step changed something.
type reaction struct {
	// kind is Restart, Reload, DaemonReload, or Handler for anything else that is notified.
	kind Kind
	// name is the service, "" for the whole host, or the name that a Handler is notified by.
	name string
	// by is nil for a Handler.
	by *event
	// sent is the notification that leads to it, or nil if a condition does.
	sent *simulate.Notification
}

// findFollowers links each step to those whose condition asks whether it changed.
func (s *side) findFollowers() {
	s.followers, s.follows = map[*step][]*step{}, map[*step]bool{}
	spelt := map[*logic.Cond][]*step{}
	var asked func(*logic.Cond) []*step
	asked = func(c *logic.Cond) []*step {
		steps, known := spelt[c]
		if known {
			return steps
		}
		for atom, holds := range c.Literals() {
			if changed, ok := atom.Origin.(simulate.DidChange); ok && holds {
				steps = appendNew(steps, changed.Step)
			} else if long := simulate.SpeltOut(atom); long != nil && holds {
				for _, step := range asked(long) {
					steps = appendNew(steps, step)
				}
			}
		}
		spelt[c] = steps
		return steps
	}
	for _, step := range s.Steps {
		if step.Guard == nil || len(step.Events) == 0 && step.Notifies == nil {
			continue
		}
		causes := slices.Concat(asked(step.Guard), asked(step.Changed)) // `changed_when` can pass a change on
		for _, read := range step.Reads {
			if state.AsksIfChanged(read) && read.Result.Step.When != logic.False && !slices.Contains(demandedOf(step, false), read.Result.Step) {
				causes = appendNew(causes, read.Result.Step)
			}
		}
		for _, cause := range causes {
			if cause.Index < step.Index {
				s.followers[cause], s.follows[step] = append(s.followers[cause], step), true
			}
		}
	}
}

// demandedOf returns the steps that must all have changed, or all not, for a step to run.
func demandedOf(s *step, changed bool) (steps []*step) {
	for _, part := range s.Guard.Conjuncts() {
		if atom, holds := part.Literal(); atom != nil && holds == changed {
			if asked, ok := atom.Origin.(simulate.DidChange); ok {
				steps = append(steps, asked.Step)
			}
		}
	}
	return steps
}

// needsAnotherChange reports whether a reaction by a condition also asks for a change that does not follow from its cause.
func (s *side) needsAnotherChange(r reaction, cause *step) bool {
	return r.sent == nil && slices.ContainsFunc(demandedOf(r.by.Step, true), func(other *step) bool {
		return !slices.Contains(s.consequences([]*step{cause}), other) && !slices.Contains(s.consequences([]*step{other}), cause)
	})
}

// consequences returns some steps, and all that run because those changed something.
func (s *side) consequences(steps []*step) []*step {
	var all []*step
	seen := map[*step]bool{}
	add := func(steps []*step) {
		for _, step := range steps {
			if !seen[step] {
				seen[step], all = true, append(all, step)
			}
		}
	}
	add(steps)
	for i := 0; i < len(all); i++ {
		add(s.followers[all[i]])
		for _, sent := range all[i].Notifies {
			add(sent.Runs)
		}
	}
	slices.SortFunc(all, func(a, b *step) int { return a.Index - b.Index })
	return all
}

func (s *side) reactionsTo(cause *step) []reaction {
	all, known := s.reactions[cause]
	if known || cause.Notifies == nil && s.followers[cause] == nil {
		return all
	}
	for _, sent := range cause.Notifies {
		found := refreshes(s.consequences(sent.Runs), sent)
		if found == nil && (sent.Runs != nil || sent.Handlers == nil) {
			found = []reaction{{kind: Handler, name: simulate.Unmarked(sent.Name), sent: sent}}
		}
		all = append(all, found...)
	}
	all = append(all, refreshes(s.consequences(s.followers[cause]), nil)...)
	s.reactions[cause] = all
	return all
}

// refreshes returns the restarts and reloads of some steps, which are in run order.
func refreshes(steps []*step, sent *simulate.Notification) (found []reaction) {
	var stopped []string
	for _, step := range steps {
		for _, e := range step.Events {
			kind := refreshKind(e)
			if e.Stops() {
				stopped = append(stopped, e.Service)
			} else if e.Kind == effect.Start && slices.Contains(stopped, e.Service) {
				kind = Restart
			}
			if kind != "" && !step.DryRun && !step.OnFailure() {
				found = append(found, reaction{kind, simulate.Unmarked(e.Service), e, sent})
			}
		}
	}
	return found
}

func refreshKind(e *event) Kind {
	switch {
	case e.Kind == effect.Restart, e.Kind == effect.Reboot, e.Kind == effect.Start && e.Converges:
		return Restart
	case e.Kind == effect.Reload:
		return Reload
	case e.Kind == effect.DaemonReload:
		return DaemonReload
	}
	return ""
}

// covers reports whether a reaction does all that another does.
func (r reaction) covers(other reaction) bool {
	switch {
	case r.kind == Handler || other.kind == Handler:
		return other.kind == Handler && r.sent != nil && simulate.Unmarked(r.sent.Name) == other.name
	case r.by.Kind == effect.Reboot:
		return true
	case other.kind == DaemonReload:
		return r.kind == DaemonReload
	}
	return (r.kind == other.kind || r.kind == Restart) && sameService(r.name, other.name)
}

// does words a reaction for a sentence about one cause, or about several.
func (r reaction) does(causes int) string {
	verb, object := string(r.kind), r.name
	switch {
	case r.kind == Handler:
		verb, object = "trigger", `"`+r.name+`"`
	case r.kind == DaemonReload:
		verb, object = "reload", "systemd"
	case r.by.Kind == effect.Reboot:
		verb, object = "reboot", "the host"
	}
	if causes == 1 {
		verb += "s"
	}
	return verb + " " + object
}
