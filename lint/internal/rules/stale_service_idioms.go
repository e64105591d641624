package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// isForOneStart recognises settings that are put in while a service is down,
// and the later edits of that play, which take them out again.
func isForOneStart(p *Pass, write *Event) bool {
	return isWhileDown(write) || write.Edit && last(before(writesTo(p, write.Path), write), func(e *Event) bool {
		return e.Edit && e.Step.Play == write.Step.Play && isWhileDown(e)
	}) != nil
}

// isVersionWithItsOwnSettings recognises a link to a release folder in which a
// later task puts settings: they are new with each release, and notify the restart.
func isVersionWithItsOwnSettings(p *Pass, link *Event) bool {
	return link.From != "" && first(p.Of(effect.Write), func(e *Event) bool {
		return e != link && (effect.Under(e.Path, link.Path) || effect.Under(e.Path, link.From)) && e.Step.Play == link.Step.Play &&
			(len(refreshedBy(e.Step)) > 0 || e.Index > link.Index && isProvidedFor(p, changeBy(p, e)))
	}) != nil
}

// ridesAlong recognises a fixed edit beside a task that notifies a later restart.
// It changes only in the first run, in which that task does too.
func ridesAlong(p *Pass, write *Event, o owner) bool {
	return write.Edit && write.Verbatim && first(p.Of(effect.Write), func(e *Event) bool {
		if e.Step.Pos.Path != write.Step.Pos.Path || !together(e, write) {
			return false
		}
		if e.Path == write.Path && e.Step != write.Step && e.Index > write.Index && (e.Verbatim || !e.Edit) {
			return isProvidedFor(p, changeBy(p, e))
		}
		return !e.Edit && slices.Contains(refreshedBy(e.Step), o.service) &&
			slices.ContainsFunc(caused(e.Step), func(handler *Step) bool { return handler.Index > write.Step.Index })
	}) != nil
}

// repeatsEarlierWrite recognises a file that several roles each put in place,
// so that only the first can find it changed.
func repeatsEarlierWrite(p *Pass, write *Event) bool {
	return !write.Edit && last(before(writesTo(p, write.Path), write), func(e *Event) bool {
		return !e.Edit && !e.IfAbsent && e.Step.Role != nil && write.Step.Role != nil && e.Step.Role.Role != write.Step.Role.Role &&
			e.Tool == write.Tool && !effect.IsConfigName(e.Path) && e.Unit == nil && logic.Possible(e.On, write.On)
	}) != nil
}

// isDownUnderAnotherName recognises a play that first stops a service by its
// former name or by a script, or waits for it to be gone.
func isDownUnderAnotherName(p *Pass, service string, write *Event) bool {
	stem := strings.TrimRight(effect.Family(service), "-_0123456789")
	stop := last(before(p.Of(effect.Stop, effect.Wait, effect.Opaque), write), func(e *Event) bool {
		stops := e.Kind == effect.Stop && e.Service == stem || e.Names(stem) && e.Names("stop") || e.Gone && e.Port != 0 && e.Product() == nil
		return stops && e.Step.Play == write.Step.Play && logic.Possible(e.On, write.On)
	})
	return stop != nil && first(between(p.About(service), stop, write), (*Event).Starts) == nil
}

// isUnreadUnit recognises a unit of unknown name and content, which may be a job with no process.
func isUnreadUnit(write *Event) bool {
	return write.Unit != nil && !write.Unit.DropIn && write.Unit.Programs == nil && write.Verbatim && write.Step.Looped && effect.Unknown(write.Service)
}

// isSeldomStopped recognises a stop that is for some runs only, such as an
// upgrade, in a role that otherwise counts on its handler to take settings up.
func isSeldomStopped(p *Pass, service string, write *Event) bool {
	stopped := logic.False
	for _, e := range before(p.About(service), write) {
		if e.Stops() {
			stopped = logic.Or(stopped, simulate.NoFailure(e.On))
		}
	}
	if write.Step.Handler != nil || stopped == logic.False || usuallyFollows(write.On, stopped) || onlyIfRunning(logic.Given(stopped, write.On)) {
		return false
	}
	return slices.ContainsFunc(write.Step.Play.Handlers, func(h *simulate.Handler) bool {
		names := h.Name + " " + strings.Join(h.Listen, " ")
		return h.Role == write.Step.Role && anyWordOf(lowerWords(names), "restart reload") &&
			(effect.IsNamedAfter(names, service) || slices.ContainsFunc(lowerWords(names), func(word string) bool { return effect.SameService(word, service) }))
	}) && !p.Intent.At(write.Step).Has(intent.Upgrade)
}

// fillsFolder recognises files of unknown kind that go into a folder of settings.
func fillsFolder(p *Pass, write *Event, o owner) bool {
	return write.Tree && o.reloadable || !write.Tree && !write.Edit && path.Ext(write.Path) == "" &&
		first(before(p.Of(effect.Configure), write), func(e *Event) bool { return e.Path == write.Path }) != nil
}

// comesWithRelease recognises a unit that is copied out of an unpacked release,
// beside a drop-in that names the release and notifies the restart.
func comesWithRelease(p *Pass, write *Event) bool {
	return write.Unit != nil && write.From != "" && first(p.About(write.Service), func(e *Event) bool {
		return e.Unit != nil && e.Unit.DropIn && writtenTogether(e.Step, write.Step) && len(e.Step.Notifies) > 0
	}) != nil
}

// seedsPackage recognises a fixed line that is put in before the service's package is installed.
func seedsPackage(p *Pass, write *Event, o owner) bool {
	return write.Edit && write.Verbatim && first(after(p.Of(effect.Install), write), func(e *Event) bool {
		return e.Name == o.service && writtenTogether(e.Step, write.Step)
	}) != nil
}
