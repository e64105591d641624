package simulate

import (
	"maps"
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// pendingNotification is a notification that some hosts have yet to answer.
type pendingNotification struct {
	*Notification
	when *logic.Cond
	// only limits it to some of the handlers that answer to its name.
	only []*Handler
}

func (w *walker) addHandlerFile(path string, s *scope) {
	w.reached(path)
	tasks, err := w.loader.Tasks(path)
	if err != nil {
		w.play.Incomplete = true
	}
	w.addHandlers(tasks, s)
}

func (w *walker) addHandlers(tasks []*playbook.Task, outer *scope) {
	w.play.handlerLists++
	w.addToList(tasks, outer, w.play.handlerLists)
}

func (w *walker) addToList(tasks []*playbook.Task, outer *scope, list int) {
	for _, task := range tasks {
		switch {
		case !w.spend(task.Pos):
			return
		case task.IsBlock:
			w.addHandlers(task.Block, outer.inherit(&task.Keywords))
			w.play.handlerLists++
			list = w.play.handlerLists
		case isStatic(task) && task.Module != "import_role" && (task.Module != "include" || task.Name.IsNull()):
			w.importHandlers(task, outer.inherit(&task.Keywords))
		default:
			w.addHandler(task, outer, list)
		}
	}
}

func (w *walker) importHandlers(task *playbook.Task, s *scope) {
	name := w.newEnv(s, nil).text(task.Args[playbook.FreeForm])
	paths := w.filesNamed(name, s, "handlers", "tasks")
	if len(paths) == 0 {
		w.cannotResolve(task.Pos, "handler file "+name, whyMissing(name))
		w.play.Incomplete = true
		return
	}
	if s.timesInside(paths[0]) == 0 {
		first := len(w.play.Handlers)
		w.addHandlerFile(paths[0], s.including(task.Pos, paths[0]))
		// Older releases let a notification name the import itself.
		for _, handler := range w.play.Handlers[first:] {
			for _, topic := range append(task.Name.AsList(), task.Listen...) {
				handler.Listen = append(handler.Listen, topic.Text())
			}
		}
	}
}

func (w *walker) addHandler(task *playbook.Task, s *scope, list int) {
	handler := &Handler{Index: len(w.play.Handlers), Pos: task.Pos, Role: s.role, task: task, scope: s, list: list}
	if handler.Name = task.Name.Text(); jinja.IsTemplate(handler.Name) {
		handler.Name = w.newEnv(s.inherit(&task.Keywords), nil).text(task.Name)
	}
	for _, topic := range task.Listen {
		name := topic.Text()
		if jinja.IsTemplate(name) {
			name = w.newEnv(s, nil).text(topic)
		}
		handler.Listen = append(handler.Listen, name)
	}
	w.play.Handlers = append(w.play.Handlers, handler)
}

// HandlersFor returns the handlers that a notification reaches: the one with
// that name, and those that listen to it. Of equal names, the one in the list
// loaded last wins, and within a list the first.
func (p *Play) HandlersFor(name string) []*Handler {
	var named *Handler
	var listeners []*Handler
	beats := func(handler, other *Handler) bool { return handler.list > other.list }
	for _, handler := range p.Handlers {
		if handler.isNamed(name) && (named == nil || beats(handler, named)) {
			named = handler
		}
		if !slices.Contains(handler.Listen, name) {
			continue
		}
		i := slices.IndexFunc(listeners, func(other *Handler) bool {
			return other.Name == handler.Name && (handler.Name != "" || other.task == handler.task)
		})
		if i < 0 {
			listeners = append(listeners, handler)
		} else if beats(handler, listeners[i]) {
			listeners[i] = handler
		}
	}
	if named != nil && !slices.Contains(listeners, named) {
		listeners = append(listeners, named)
	}
	return listeners
}

func (h *Handler) isNamed(name string) bool {
	if h.Name == "" || len(name) <= len(h.Name) {
		return h.Name == name && name != ""
	}
	role, ok := between(name, "", " : "+h.Name)
	return ok && h.Role != nil && (role == h.Role.Name || role == h.Role.Collection+"."+h.Role.Name)
}

func (w *walker) notify(t *taskRun, it *iteration) {
	sent := logic.And(it.when, it.changed)
	if sent == logic.False {
		return
	}
	for _, node := range t.scope.keywords.Notify {
		for _, c := range it.alternatives(jinja.Eval(node, it.env), it.when) {
			for _, name := range textsOf(c.Value) {
				w.send(&Notification{Name: name, Pos: node.Pos, Step: t.step, When: logic.And(sent, c.When), Templated: node.Text() != name})
			}
		}
	}
}

func (w *walker) send(n *Notification) {
	// The items of a loop that notify one name do so together.
	if i := slices.IndexFunc(n.Step.Notifies, func(other *Notification) bool { return other.Name == n.Name }); i >= 0 {
		earlier := n.Step.Notifies[i]
		earlier.When = w.bounded(logic.Or(earlier.When, n.When))
		for j := range w.play.pending {
			if w.play.pending[j].Notification == earlier {
				w.play.pending[j].when = earlier.When
			}
		}
		return
	}
	var guessed []*Handler
	if n.Handlers = w.play.HandlersFor(n.Name); n.Handlers == nil && placeholder.MatchString(n.Name) {
		guessed = w.play.handlersMeantBy(n)
		n.When = logic.And(n.When, w.unknown("notifies "+n.Name, nil))
	}
	n.Step.Notifies = append(n.Step.Notifies, n)
	w.play.pending = append(w.play.pending, pendingNotification{n, n.When, guessed})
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
func (w *walker) flush(where *logic.Cond) {
	if len(w.play.pending) == 0 {
		return
	}
	due := map[*Handler][]pendingNotification{}
	var left []pendingNotification
	// collect takes up what is pending. What a handler sends to one that has
	// had its turn waits for the next flush.
	collect := func(next int, where *logic.Cond) {
		for _, p := range w.play.pending {
			// A failed host keeps its notifications, since a rescue may bring it back.
			where := logic.And(where, logic.Given(logic.Not(w.failed), p.when))
			if rest := logic.And(p.when, logic.Not(where), logic.Not(w.play.ended)); rest != logic.False {
				left = append(left, pendingNotification{p.Notification, w.bounded(rest), p.only})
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
					left = append(left, pendingNotification{p.Notification, p.when, []*Handler{handler}})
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

// DoesTheSameAs reports whether two handlers are written alike, apart from their place.
func (h *Handler) DoesTheSameAs(other *Handler) bool {
	a, b := h.task, other.task
	return a.Module == b.Module && maps.EqualFunc(a.Args, b.Args, sameNode) &&
		slices.EqualFunc(a.Notify, b.Notify, sameNode) && slices.EqualFunc(a.When, b.When, sameNode)
}

func sameNode(a, b *source.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Text() == b.Text() && slices.EqualFunc(a.Items, b.Items, sameNode) &&
		slices.EqualFunc(a.Fields, b.Fields, func(x, y source.Field) bool { return x.Name == y.Name && sameNode(x.Value, y.Value) })
}
