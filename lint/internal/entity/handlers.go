package entity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// Handler is a handler that restarts, reloads or starts a service.
type Handler struct {
	*simulate.Handler
	Service string
	Kind    effect.Kind
	// Idle says that nothing notifies it.
	Idle bool
}

// role is what was written together: a role, or a file of tasks that are in none.
type role struct {
	// managed are the services that its tasks or handlers keep running.
	managed []string
	// notifying are its writes that notify a restart or reload.
	notifying []*Event
	writes    []*Event
	// served are the paths that those name as ones to read for each request.
	served []string
	// silent are, by service, the first of its writes that notify nothing for it.
	silent map[string][]source.Pos

	handlers   []*simulate.Handler
	understood []Handler
}

func (w *World) roleNamed(unit string) *role {
	if w.roles[unit] == nil {
		w.roles[unit] = &role{silent: map[string][]source.Pos{}}
	}
	return w.roles[unit]
}

func (w *World) roleOf(e *Event) *role { return w.roleNamed(e.Step.Unit()) }

func (w *World) indexRoles() {
	w.roles = map[string]*role{}
	for _, e := range w.Of(effect.Start, effect.Restart, effect.Reload, effect.Enable) {
		if e.Service != "" && e.Runtime != effect.StaticPod && !w.IsErrand(e) {
			r := w.roleOf(e)
			r.managed = appendNew(r.managed, e.Service)
		}
	}
	for _, e := range w.Of(effect.Write) {
		r := w.roleOf(e)
		r.writes = append(r.writes, e)
		if len(Refreshed(e.Step)) > 0 {
			r.notifying = append(r.notifying, e)
		}
	}
	for _, play := range w.Plays {
		for _, h := range play.Handlers {
			unit := play.Pos.Path
			if h.Role != nil {
				unit = h.Role.Dir
			}
			r := w.roleNamed(unit)
			r.handlers = append(r.handlers, h)
		}
	}
}

// handlersBeside returns the handlers of an event's role, or of its play.
func (w *World) handlersBeside(e *Event) []Handler {
	r := w.roleOf(e)
	if e.Step.Role == nil {
		r = w.roleNamed(e.Step.Play.Pos.Path)
	}
	if r.handlers == nil {
		return r.understood
	}
	notified := w.notifiedHandlers()
	seen := map[source.Pos]bool{}
	for _, h := range r.handlers {
		if seen[h.Pos] { // in another play
			continue
		}
		seen[h.Pos] = true
		for _, would := range h.WouldCause() {
			if would.Service != "" && (would.Refreshes() || would.Kind == effect.Start) {
				r.understood = append(r.understood, Handler{Handler: h, Service: would.Service, Kind: would.Kind, Idle: !notified[h.Pos]})
			}
		}
	}
	r.handlers = nil
	return r.understood
}

// HandlerFor returns the handler beside an event that would make a service take it up, if there is one.
func (w *World) HandlerFor(e *Event, link Link) (best Handler, ok bool) {
	for _, h := range w.handlersBeside(e) {
		cures := h.Kind == effect.Restart || h.Kind == effect.Reload && link.Reloadable
		isBetter := !ok || h.Kind == effect.Reload && best.Kind != effect.Reload
		isThisOne := func(own *simulate.Handler) bool { return own.Pos == h.Pos }
		if cures && isBetter && h.Name != "" && link.Is(h.Service) && slices.ContainsFunc(e.Step.Play.HandlersFor(h.Name), isThisOne) {
			best, ok = h, true
		}
	}
	return best, ok
}

// NameToNotify returns the name to reach a handler by: its own, unless the tasks beside an event
// go by a topic or a chain that adds only checks, which its own name would pass by.
func (w *World) NameToNotify(e *Event, h Handler) string {
	isIt := func(run *simulate.Step) bool { return run.Handler.Pos == h.Pos }
	detour := ""
	for _, write := range w.roleOf(e).notifying {
		for _, sent := range write.Step.Notifies {
			runs := (&simulate.Step{Notifies: []*simulate.Notification{sent}}).Causes()
			doesMore := slices.ContainsFunc(runs, func(run *simulate.Step) bool { return !isIt(run) && !isCheckOnTheWay(run) })
			switch {
			case !slices.ContainsFunc(runs, isIt):
			case sent.Name == h.Name:
				return h.WrittenName()
			case !sent.Templated() && !doesMore && len(e.Step.Play.HandlersFor(sent.Name)) > 0:
				detour = cmp.Or(detour, sent.Name)
			}
		}
	}
	return cmp.Or(detour, h.WrittenName())
}

// isCheckOnTheWay reports whether a handler's step only checks or waits, and surely passes on what it notifies.
func isCheckOnTheWay(s *simulate.Step) bool {
	doesWork := func(e *Event) bool {
		return !e.AsksForCheck() && e.Kind != effect.Probe && e.Kind != effect.Wait && e.Kind != effect.DaemonReload
	}
	return !slices.ContainsFunc(s.Events, doesWork) && (s.Notifies == nil || s.Changed == logic.True && s.Guard == logic.True)
}

// Refreshed returns the services that a step's handlers restart, reload or stop.
func Refreshed(step *simulate.Step) (services []string) {
	for _, handler := range step.Causes() {
		for _, e := range handler.Events {
			if e.Service != "" && (e.Refreshes() || e.Kind == effect.Stop) {
				services = appendNew(services, e.Service)
			}
		}
	}
	return services
}

// notified links a change to the services that its handlers are for, whether or not they do the right thing to them.
func (w *World) notified(e *Event) (links []Link) {
	if len(e.Step.Notifies) == 0 || e != standsForStep(e) {
		return nil
	}
	add := func(service string, doubts doubt.Set) {
		if !LinksTo(links, service) {
			links = append(links, Link{Service: service, Evidence: Notified, Reloadable: true, Doubts: doubts})
		}
	}
	for _, service := range Refreshed(e.Step) {
		add(cmp.Or(w.ownInstance(e, service), service), doubt.None)
	}
	isNew := e.Kind == effect.Install && !e.Upgrade && product.OfPackage(e.Name) != nil
	isSwitchedOn := e.Service != "" && (e.Unit == nil || HasNoProcess(e.Service))
	if isNew || isSwitchedOn {
		return links // a start is all that it needs
	}
	for _, handler := range e.Step.Causes() {
		for _, start := range handler.Events {
			// A timer holds no file open. A target stands for its services, which do.
			onlyTriggers := HasNoProcess(start.Service) && !strings.HasSuffix(start.Service, ".target")
			if start.Kind == effect.Start && start.Service != "" && !onlyTriggers && !start.Converges && !isReadByNoServer(e.Path) && start.Service != e.Name {
				add(start.Service, doubt.If(!IsCalledRestart(handler), doubt.Deliberate)|doubt.If(w.RunsAndExits(start.Service), doubt.ReadPerUse))
			}
		}
	}
	for _, n := range e.Step.Notifies {
		for _, skipped := range n.Skipped {
			for _, would := range skipped.WouldCause() {
				if len(n.Runs) == 0 && would.Service != "" && would.Refreshes() {
					add(would.Service, doubt.LeftToOperator)
				}
			}
		}
	}
	return links
}

// standsForStep returns an event if it writes a file, and else the first change of its step that is worth as much.
func standsForStep(e *Event) *Event {
	if e.Kind == effect.Write {
		return e
	}
	if write := simulate.First(e.Step.Events, func(other *Event) bool { return other.Kind == effect.Write }); write != nil {
		return write
	}
	return simulate.First(e.Step.Events, (*Event).Changes)
}

// IsCalledRestart reports whether a handler's step is notified by a name that promises a restart or a reload.
func IsCalledRestart(handler *simulate.Step) bool {
	return slices.ContainsFunc(handler.Triggers, func(n *simulate.Notification) bool { return PromisesRestart(n.Name) })
}

// MayRefresh reports whether an effect restarts or reloads a service, or is a command whose task says that it does.
func MayRefresh(e effect.Effect, taskName string) bool {
	return e.Refreshes() || e.Kind == effect.Opaque && (PromisesRestart(taskName) || effect.HasAnyWord(taskName, "sighup hup"))
}

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	// promises remembers each name, since every walk asks about the same tasks.
	promises parallel.Memo[string, bool]
)

// PromisesRestart reports whether a handler's name says that it restarts or reloads a service, and not only systemd.
func PromisesRestart(name string) bool {
	return promises.Get(name, func() bool { return saysRestart(camelHump.ReplaceAllString(name, "$1 $2")) })
}

func saysRestart(name string) bool {
	if effect.HasAnyWord(name, "without no not") {
		return false
	}
	return effect.HasAnyWord(name, "restart restarted bounce") ||
		effect.HasAnyWord(name, "reload reloaded") && !effect.HasAnyWord(name, "daemon systemd systemctl start enable")
}

// OnlyInstalls reports whether the role of an event writes no file.
func (w *World) OnlyInstalls(e *Event) bool { return len(w.roleOf(e).writes) == 0 }
