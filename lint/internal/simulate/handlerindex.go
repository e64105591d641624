package simulate

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/source"
)

// handlerIndex finds a play's handlers by name and topic. Of equal names, the
// one in the list loaded last wins, and within a list the first.
type handlerIndex struct {
	named     map[string]*Handler
	listening map[string][]*Handler
	// places holds where a named listener stands in listening, by topic and name.
	places map[[2]string]int
}

func (x *handlerIndex) add(h *Handler) {
	if x.named == nil {
		*x = handlerIndex{map[string]*Handler{}, map[string][]*Handler{}, map[[2]string]int{}}
	}
	for _, name := range h.spellings(h.Name) {
		if other := x.named[name]; other == nil || h.list > other.list {
			x.named[name] = h
		}
	}
	for _, written := range h.Listen {
		for _, topic := range h.spellings(written) {
			x.addListener(topic, h)
		}
	}
}

func (x *handlerIndex) addListener(topic string, h *Handler) {
	key, listeners := [2]string{topic, h.Name}, x.listening[topic]
	if h.NeedsHost != "" {
		key[1] = h.task.Name.Text()
	}
	switch place, seen := x.places[key]; {
	case seen && listeners[place] == h:
	case !seen || key[1] == "": // each copy of a handler with no name runs
		x.places[key], x.listening[topic] = len(listeners), append(listeners, h)
	case h.list > listeners[place].list:
		listeners[place] = h
	}
}

// WrittenName returns the name with its variables, which reaches the handler whatever values they have.
func (h *Handler) WrittenName() string { return h.task.Name.Text() }

// spellings are the ways to notify a name or a topic of a handler: alone, or after its role.
func (h *Handler) spellings(name string) []string {
	switch {
	case name == "":
		return nil
	case h.Role == nil:
		return []string{name}
	case h.Role.Collection == "":
		return []string{name, h.Role.Name + " : " + name}
	}
	return []string{name, h.Role.Name + " : " + name, h.Role.Collection + "." + h.Role.Name + " : " + name}
}

// HandlersFor returns the handlers that a notification reaches: those that
// listen to it, and the one with that name.
func (p *Play) HandlersFor(name string) []*Handler {
	handlers := slices.Clone(p.index.listening[name])
	if named := p.index.named[name]; named != nil && !slices.Contains(handlers, named) {
		handlers = append(handlers, named)
	}
	return handlers
}

// Miss is why a notification does not reach what it plainly means.
type Miss uint8

// The reasons.
const (
	NoMiss Miss = iota
	// NameNeedsHost is a handler whose name reads [Handler.NeedsHost].
	NameNeedsHost
	// TopicNotRendered is a template under listen.
	TopicNotRendered
	// NameOfImport is the name or topic of an import_tasks among the handlers.
	NameOfImport
	// LoadedLater is a handler of a role that is included only afterwards.
	LoadedLater
)

// Missed explains a notification that no handler answered, where the play has
// one that was plainly meant, and returns that one.
func (n *Notification) Missed() (Miss, *Handler) {
	play := n.Step.Play
	if len(n.Handlers) > 0 {
		return NoMiss, nil
	}
	if later := play.HandlersFor(n.Name); later != nil {
		return LoadedLater, later[0]
	}
	for _, h := range play.Handlers {
		if h.NeedsHost != "" && n.fits(h, h.task.Name) {
			return NameNeedsHost, h
		}
		if slices.ContainsFunc(h.task.Listen, func(topic *source.Node) bool { return jinja.IsTemplate(topic.Text()) && n.fits(h, topic) }) {
			return TopicNotRendered, h
		}
	}
	for _, h := range play.handlerImports {
		if n.fits(h, h.task.Name) || slices.ContainsFunc(h.task.Listen, func(topic *source.Node) bool { return n.fits(h, topic) }) {
			return NameOfImport, h
		}
	}
	return NoMiss, nil
}

// fits reports whether a part of a handler, rendered for the notifying hosts, is the notified name.
func (n *Notification) fits(h *Handler, node *source.Node) bool {
	e := n.sender.w.newEnv(h.scope.inherit(&h.task.Keywords), n.sender.context)
	e.hosts, e.asOf = n.sender.hosts, n.sender.asOf
	return slices.ContainsFunc(e.alternatives(jinja.Eval(node, e), e.context), func(c jinja.Case) bool {
		return slices.Contains(h.spellings(jinja.Show(c.Value)), n.Name)
	})
}
