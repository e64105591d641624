package simulate

import (
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
)

// pendingNotification is a notification that some hosts have yet to answer.
type pendingNotification struct {
	*Notification
	when *logic.Cond
	// only limits it to some of the handlers that answer to its name.
	only []*Handler
	// passed counts the flushes that may have taken it, and may not have.
	passed int
}

// maxPassed bounds how many flushes under conditions of their own are each shown to run one notification.
const maxPassed = 8

// notify sends a task's notifications. It is the task as a whole that changes
// or fails: one changed item sends those of every item that ran.
func (w *walker) notify(t *taskRun, iterations []iteration) {
	if len(t.scope.keywords.Notify) == 0 {
		return
	}
	sends := logic.And(w.anyChanged(iterations), logic.Not(w.survivedFailure(t)))
	// The items that notify one name do so together.
	byName := map[string]*Notification{}
	for _, it := range iterations {
		sent := logic.And(it.when, sends)
		if sent == logic.False {
			continue
		}
		for _, node := range t.scope.keywords.Notify {
			value := jinja.Eval(node, it.env)
			for _, c := range it.alternatives(value, it.when) {
				for _, name := range textsOf(c.Value) {
					if n := byName[name]; n != nil {
						n.When = w.bounded(logic.Or(n.When, logic.And(sent, c.When)))
						continue
					}
					byName[name] = &Notification{
						Name: name, Pos: node.Pos, Step: t.step, When: logic.And(sent, c.When), sender: it.env,
						Written: node.Text(), MayDiffer: !jinja.Known(value),
					}
					t.step.Notifies = append(t.step.Notifies, byName[name])
				}
			}
		}
	}
	for _, n := range t.step.Notifies {
		w.send(n)
	}
}

// anyChanged is whether a task reports a change, given that one of its items runs.
func (w *walker) anyChanged(iterations []iteration) *logic.Cond {
	ran := slices.DeleteFunc(slices.Clone(iterations), func(it iteration) bool { return it.when == logic.False })
	if !slices.ContainsFunc(ran, func(it iteration) bool { return !logic.Same(it.changed, ran[0].changed) }) {
		return ran[0].changed
	}
	changed := logic.False
	for _, it := range ran {
		changed = w.bounded(logic.Or(changed, logic.And(it.when, it.changed)))
	}
	return changed
}

// survivedFailure is when a task fails foreseeably, and its host may yet get to a flush.
func (w *walker) survivedFailure(t *taskRun) *logic.Cond {
	if fails := t.step.failure; fails != nil && (t.step.IgnoresErrors || t.scope.rescued != nil || w.play.ForceHandlers || onlyHosts(fails)) {
		return fails
	}
	return logic.False
}

func (w *walker) send(n *Notification) {
	if n.Handlers = w.play.HandlersFor(n.Name); n.Handlers == nil || placeholder.MatchString(n.Name) {
		w.settleNames()
		n.Handlers = w.play.HandlersFor(n.Name)
	}
	var guessed []*Handler
	switch {
	case n.Handlers != nil:
	case placeholder.MatchString(n.Name):
		guessed = w.play.handlersMeantBy(n)
		n.When = logic.And(n.When, w.unknown("notifies "+n.Name, nil))
	case !w.play.Incomplete && !w.Standalone:
		return // Ansible does not keep it for a handler that is loaded later
	}
	w.play.pending = append(w.play.pending, pendingNotification{Notification: n, when: n.When, only: guessed})
}

// handlersMeantBy returns the handlers that a name with an unknown part may
// mean: those that fit it, among the handlers of the roles that lead to the task.
func (p *Play) handlersMeantBy(n *Notification) (handlers []*Handler) {
	pattern := placeholder.ReplaceAllString(n.Name, "*")
	for _, handler := range p.Handlers {
		fits, _ := path.Match(pattern, handler.Name)
		for role := n.Step.Role; fits && handler.Role != nil && role != nil; role = role.Parent {
			if role.Role == handler.Role.Role && !slices.Contains(handlers, handler) {
				handlers = append(handlers, handler)
			}
		}
	}
	return handlers
}

// flush runs the notified handlers on the hosts for which where holds, each
// once and in the order of their definition.
func (w *walker) flush(where *logic.Cond, conditional bool) {
	if len(w.play.pending) == 0 {
		return
	}
	due := map[*Handler][]pendingNotification{}
	var left []pendingNotification
	// collect takes up what is pending. What a handler sends to one that has
	// had its turn waits for the next flush.
	collect := func(next int, where *logic.Cond) {
		for _, p := range w.play.pending {
			if conditional && p.passed >= maxPassed {
				left = append(left, p)
				continue
			}
			// A failed host keeps its notifications, since a rescue may bring it back.
			where := logic.And(where, logic.Given(logic.Not(w.failed), p.when))
			if rest := logic.And(p.when, logic.Not(where), logic.Not(w.play.ended)); rest != logic.False {
				left = append(left, pendingNotification{p.Notification, w.bounded(rest), p.only, p.passed + 1})
			}
			if p.when = logic.And(p.when, where); p.when == logic.False {
				continue
			}
			handlers := p.only
			if handlers == nil {
				handlers = w.play.HandlersFor(p.Name)
			}
			for _, handler := range handlers {
				if handler.Index >= next {
					due[handler] = append(due[handler], p)
				} else {
					left = append(left, pendingNotification{p.Notification, p.when, []*Handler{handler}, p.passed})
				}
			}
		}
		w.play.pending = nil
	}
	collect(0, where)
	for i := 0; i < len(w.play.Handlers) && len(due) > 0; i++ {
		handler := w.play.Handlers[i]
		if notifications := due[handler]; notifications != nil {
			delete(due, handler)
			w.runHandler(handler, notifications)
			collect(i+1, logic.True)
		}
	}
	w.play.pending = left
}

func (w *walker) runHandler(handler *Handler, notifications []pendingNotification) {
	s := handler.scope.clone()
	s.handler, s.triggers = handler, nil
	conditions := make([]*logic.Cond, len(notifications))
	for i, n := range notifications {
		conditions[i] = n.when
		s.assumed = s.assumed || !n.Step.doubt.Empty()
		s.triggers = append(s.triggers, n.Notification)
	}
	s.trigger = w.bounded(logic.Or(conditions...))
	w.tasks([]*playbook.Task{handler.task}, s)
}

// Templated reports whether the name is worked out from variables.
func (n *Notification) Templated() bool { return n.Written != n.Name }

// Unsent returns the names that a step writes out under notify and never sends, since it is skipped or never reports a change.
func (s *Step) Unsent() (unsent []*Notification) {
	if s.task == nil || len(s.Notifies) > 0 || isInclude(s.task) || s.Skip == ByTags {
		return nil
	}
	for _, node := range s.task.Notify {
		if name := node.Text(); name != "" && !jinja.IsTemplate(name) {
			unsent = append(unsent, &Notification{Name: name, Written: name, Pos: node.Pos, Step: s, When: logic.False, Handlers: s.Play.HandlersFor(name), sender: s.env})
		}
	}
	return unsent
}
