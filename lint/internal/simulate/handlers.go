package simulate

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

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
		case task.Unreadable:
			w.play.Incomplete = true
		case task.IsBlock:
			w.addHandlers(task.Block, outer.inherit(&task.Keywords))
			w.play.handlerLists++
			list = w.play.handlerLists
		// Without a name the old include could only be static, also where a variable gave its file.
		case isBuiltin(task, "import_tasks"), isBuiltin(task, "include") && task.Name.IsNull() && (isStatic(task) || task.Listen == nil):
			w.importHandlers(task, outer)
		default:
			w.addHandler(task, outer, list)
		}
	}
}

func (w *walker) importHandlers(task *playbook.Task, s *scope) {
	name := task.Args[playbook.FreeForm].Text()
	if jinja.IsTemplate(name) {
		name = w.newEnv(s.inherit(&task.Keywords), nil).text(task.Args[playbook.FreeForm])
	}
	paths := w.filesNamed(name, s, "handlers", "tasks")
	if len(paths) == 0 {
		w.cannotResolve(task.Pos, "handler file "+name, whyMissing(name))
		w.play.Incomplete = true
		return
	}
	if s.timesInside(paths[0]) == 0 {
		first := len(w.play.Handlers)
		w.addHandlerFile(paths[0], s.including(task.Pos, paths[0]).adopt(&task.Keywords))
		if task.Module != "include" {
			w.play.handlerImports = append(w.play.handlerImports, &Handler{Pos: task.Pos, task: task, scope: s})
			return
		}
		// The releases that had the old include passed its topics on.
		for _, handler := range w.play.Handlers[first:] {
			handler.Listen = append(handler.Listen, nodeTexts(task.Listen)...)
			w.play.index.add(handler)
		}
	}
}

func (w *walker) addHandler(task *playbook.Task, s *scope, list int) {
	handler := &Handler{
		Index: len(w.play.Handlers), Name: task.Name.Text(), Listen: nodeTexts(task.Listen), Pos: task.Pos, Role: s.role,
		task: task, scope: s, walker: w, list: list,
	}
	if jinja.IsTemplate(handler.Name) {
		w.nameHandler(handler)
	}
	w.play.Handlers = append(w.play.Handlers, handler)
	w.play.index.add(handler)
}

func nodeTexts(nodes []*source.Node) (texts []string) {
	for _, node := range nodes {
		texts = append(texts, node.Text())
	}
	return texts
}

// nameHandler renders a handler's name as Ansible does: once, and for no host.
func (w *walker) nameHandler(h *Handler) {
	e := w.newEnv(h.scope.inherit(&h.task.Keywords), nil)
	e.lacked = new(string)
	value := e.likeliest(jinja.Eval(h.task.Name, e))
	switch h.Name = e.show(value); {
	case jinja.Known(value):
	case *e.lacked != "":
		h.Name, h.NeedsHost = "", *e.lacked
	default:
		w.play.unsettled = append(w.play.unsettled, h)
	}
}

// settleNames renders again the names that had an unknown part. Ansible renders
// each when it first needs it, and the variable may have been set since.
func (w *walker) settleNames() {
	play := w.play
	moment := [2]int{w.facts.version, len(play.Handlers) + len(play.public.roles)}
	if len(play.unsettled) == 0 || moment == play.settledAt {
		return
	}
	unsettled, renamed := play.unsettled, false
	play.unsettled, play.settledAt = nil, moment
	for _, handler := range unsettled {
		before := handler.Name
		w.nameHandler(handler)
		renamed = renamed || handler.Name != before
	}
	if renamed {
		play.index = handlerIndex{}
		for _, handler := range play.Handlers {
			play.index.add(handler)
		}
	}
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
