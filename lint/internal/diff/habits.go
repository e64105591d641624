package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// The functions in this file weigh whether a change needed the reaction that it has lost.

// protects tells a reaction that a change needs from one that it had out of habit.
func (c *comparison) protects(r reaction, change *event) bool {
	switch {
	case change.Kind == effect.Write && effect.IsContent(change.Path) && r.kind != Handler && (!change.Templated || path.Ext(change.Path) == ".html"):
		return false
	case c.isRetired(r, change), change.Kind == effect.Write && effect.IsPackageSetting(change.Path) && onlyUpdatesLists(r):
		return false
	case r.by != nil && needsNoNotice(r.by, change):
		return false
	case change.Kind == effect.Write && r.by != nil && r.by.Kind == effect.Start && r.by.Converges && entity.SeemsMounted(change.Path):
		return false // that never replaced a container
	case change.Kind == effect.Install && r.kind == DaemonReload && has(r.by.Step, ofKind(effect.Restart)):
		return false // that came with the restart, for the sake of some unit
	case change.Kind == effect.Install && !change.Upgrade && r.kind != Handler:
		return isAddOn(change, r.by) || !change.Activates && !c.startsAfresh(change, r.by.Service) // a new package has no old process
	case change.IfAbsent && change.Kind == effect.Opaque && r.kind != Handler && r.by.Service != "":
		return !c.isStartedAfter(change, r.by.Service) // it happens once, ahead of the first start
	case change.Kind == effect.Configure && change.Path != "" && change.Makes() != nil:
		return false // no service reads an empty folder
	case r.kind == DaemonReload:
		// Its daemons, such as journald, read their own settings.
		isReadByManager := strings.Contains(change.Path, "systemd") && !strings.Contains(change.Path, "d.conf")
		return change.Kind != effect.Write && change.Path == "" || change.Service != "" || isReadByManager || effect.Unknown(change.Path)
	case r.kind != Handler || entity.PromisesRestart(r.name):
		return true
	}
	// Of the others, those that apply a file do, as against starting or checking. So does any whose name has gone wrong.
	onlyChecks := firstWith(r.sent.Runs, ofKind(effect.Probe)) != nil && firstWith(r.sent.Runs, changes) == nil
	return isUnanswered(change.Step) || change.Kind == effect.Write && firstWith(r.sent.Runs, ofKind(effect.Start)) == nil && !onlyChecks
}

// onlyUpdatesLists recognises handlers that are all apt's module, and install nothing.
func onlyUpdatesLists(r reaction) bool {
	return r.kind == Handler && r.sent.Runs != nil && !slices.ContainsFunc(r.sent.Runs, func(s *step) bool {
		return !s.Calls("apt") || has(s, ofKind(effect.Install))
	})
}

// needsNoNotice reports whether the service of a restart watches what is changed, or the change applies itself.
func needsNoNotice(refresh, change *event) bool {
	if change.Kind == effect.Configure && change.Name == "sysctl" {
		return effect.AppliesHostSettings(refresh.Service)
	}
	if change.Kind == effect.Configure && (change.Name == "cron" || change.Name == "cronvar") {
		return entity.IsWatchedBy(refresh, "/etc/crontab")
	}
	if change.Unit != nil && change.Unit.DropIn && change.Unit.OnlySupervises {
		return refresh.Kind != effect.DaemonReload
	}
	return change.Kind == effect.Write && entity.IsWatchedBy(refresh, change.Path)
}

// startsAfresh reports whether a task starts the service of a package after it is installed.
func (c *comparison) startsAfresh(install *event, service string) bool {
	return slices.ContainsFunc(simulate.After(c.now.About(service), install), func(e *event) bool {
		return e.Step.Handler == nil && e.Starts() && runsPackage(e, install)
	})
}

// isAddOn recognises a package that is named after a service, as its modules are, in a task that does not install the service.
func isAddOn(install, restart *event) bool {
	family := strings.TrimRight(strings.TrimSuffix(effect.Family(restart.Service), "-fpm"), "-")
	return family != "" && strings.Contains(install.Name, family) && !has(install.Step, func(e *event) bool { return runsPackage(restart, e) })
}

func (c *comparison) isStartedAfter(change *event, service string) bool {
	return slices.ContainsFunc(simulate.After(c.now.About(service), change), (*event).Starts)
}

// isUnanswered reports whether a step notifies a name that no handler in sight has.
func isUnanswered(s *step) bool {
	return slices.ContainsFunc(s.Notifies, func(n *simulate.Notification) bool { return n.Handlers == nil })
}

// isRetired reports whether a reaction has gone with all that it was for: its notify, its handler and any task about its service.
func (c *comparison) isRetired(r reaction, change *event) bool {
	hadHandler := r.sent != nil && r.sent.Handlers != nil
	if !hadHandler || r.kind == DaemonReload || len(change.Step.Play.HandlersFor(r.sent.Name)) > 0 || isUnanswered(change.Step) {
		return false
	}
	if r.kind == Handler {
		return !entity.PromisesRestart(r.name) && firstWith(r.sent.Runs, ofKind(effect.Opaque, effect.Use)) == nil
	}
	isTask := func(e *event) bool { return e.Step.Handler == nil }
	installsIt := func(e *event) bool { return runsPackage(r.by, e) }
	isReplaced := slices.ContainsFunc(c.old.Of(effect.Install), installsIt) && !slices.ContainsFunc(c.now.Of(effect.Install), installsIt) &&
		len(c.old.WritesTo(change.Path)) == 0 && c.now.Readers(change) == nil
	return r.by.Service != "" && (isReplaced || slices.ContainsFunc(c.old.About(r.by.Service), isTask)) && len(c.now.About(r.by.Service)) == 0
}
