package entity

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
)

// The evidence in this file is a file's name, and what the tasks around it notify.

func (w *World) bySameFile(e *Event) []Link {
	var services []string
	sure := false
	for _, other := range w.files.byBase[path.Base(e.Path)] {
		notifiesElsewhere := len(other.Step.Notifies) > 0 && other.Step.Pos != e.Step.Pos
		if !notifiesElsewhere || !effect.SameFile(other.Path, e.Path) || other.Step.Looped && other.Path != e.Path {
			continue
		}
		for _, service := range Refreshed(other.Step) {
			// A file such as /etc/hosts is read by every program.
			isShared := path.Dir(e.Path) == "/etc" && !effect.IsNamedAfter(e.Path, service)
			services, sure = appendNew(services, service), sure || !other.Step.Looped && !isShared
		}
	}
	return oneOf(services, Link{Evidence: SameFile, Reloadable: true, Doubts: doubt.If(!sure, doubt.GuessedLink)})
}

// byName links a file in one of the usual places for a service's settings or program.
func (w *World) byName(e *Event) []Link {
	var anyProduct *product.Product
	mayBeAnothers := e.Tree || w.isOddKind(e) || isNamedAfterAnother(e.Path)
	link := Link{Evidence: PathName, Reloadable: anyProduct.ReloadTakesUp(e.Path), Doubts: doubt.If(mayBeAnothers, doubt.ReadPerUse)}
	candidates := w.namedIn(e.Path + " " + path.Base(e.Source))
	readsIt := func(service string) bool {
		return effect.IsConfigOf(e.Path, service) && (e.Compose == nil || service != "docker") // Compose reads those, and not the engine
	}
	if links := w.among(e, link, candidates, readsIt); links != nil {
		links[0].Doubts |= doubt.If(!isMainSetting(e.Path, links[0].Service), doubt.GuessedLink)
		return links
	}
	// A script is usually a client, and a known product's table lists its programs.
	link = Link{Evidence: PathName, Doubts: doubt.If(e.Templated && !effect.IsConfigName(e.Path), doubt.ReadPerUse)}
	isUnpacked := e.Tree && strings.HasSuffix(e.Path, "bin")
	links := w.among(e, link, candidates, func(service string) bool {
		known := product.OfService(service)
		return isUnpacked && effect.IsNamedAfter(path.Base(e.Source), service) ||
			effect.IsProgramOf(e.Path, service) && (known == nil || known.Binaries == "" || effect.IsConfigName(e.Path))
	})
	if links != nil {
		service := links[0].Service
		links[0].Doubts |= doubt.If(isUnpacked && namesAnAddOn(path.Base(e.Source), service), doubt.GuessedLink) |
			doubt.If(slices.ContainsFunc(w.About(service), definesOneShot), doubt.ReadPerUse)
	}
	return links
}

// releaseSuffix is what follows a program's name in the name of its archive.
var releaseSuffix = regexp.MustCompile(`^[-_.]*(v?\d|v?\{\{|linux|x86|amd64|arm|latest|server|tar|tgz|zip|$)`)

// namesAnAddOn reports whether an archive's name goes on after a service's, as that of a plugin or a helper does.
func namesAnAddOn(archive, service string) bool {
	_, rest, _ := strings.Cut(strings.ToLower(archive), strings.ToLower(effect.Family(service)))
	isInVariable := strings.Count(rest, "}}") > strings.Count(rest, "{{")
	return !isInVariable && !releaseSuffix.MatchString(rest)
}

func (w *World) byNeighbours(e *Event) []Link {
	folder := path.Dir(e.Path)
	isShared := strings.Count(folder, "/") < 2 && !effect.Unknown(folder) || IsEnvironmentFolder(folder)
	if isShared || effect.IsHelper(e.Path) {
		return nil
	}
	var services []string
	alike, silent := false, false
	for _, other := range w.files.byFolder[folder] {
		sameKind := path.Ext(other.Path) == path.Ext(e.Path)
		switch {
		case other.Path == e.Path || other.Service != "":
		case len(other.Step.Notifies) == 0:
			silent = silent || sameKind
		case other.Step.WrittenWith(e.Step):
			services, alike = appendNew(services, Refreshed(other.Step)...), alike || sameKind && path.Ext(e.Path) != ""
		}
	}
	// A folder that also holds files which need no restart proves little.
	return oneOf(services, Link{Evidence: Neighbours, Reloadable: true, Doubts: doubt.If(!alike || silent, doubt.GuessedLink)})
}

// byRole gives a file to the services that the handlers of its role are for: first those that nothing notifies.
func (w *World) byRole(e *Event) []Link {
	if e.Delegate != "" || e.Step.Handler != nil {
		return nil
	}
	all, idle, named := w.refreshedBeside(e)
	isKey, isCertificate := effect.IsKeyStore(e.Path), effect.IsCertificate(e.Path)
	isConfig := !e.Tree && isOwnConfig(e.Path)
	link := Link{Evidence: SameRole, Reloadable: !isKey, Doubts: doubt.GuessedLink}
	switch {
	case isKey && len(all) == 1 && path.Ext(e.Path) != "" && !product.OfService(all[0]).IsHostAgent():
		link.Doubts = doubt.None
		return oneOf(all, link)
	case effect.IsForeign(e.Path) && (len(idle) == 0 || len(named) > 0):
		return nil
	case len(named) > 0:
		isLeftOut := slices.ContainsFunc(named, func(service string) bool {
			return slices.Contains(idle, service) && effect.IsNamedAfter(path.Base(e.Path), service)
		})
		isSure := (isConfig && isLeftOut || isCertificate && !effect.HasAnyWord(path.Base(e.Path), "cli admin")) && !w.isOddKind(e)
		link.Doubts = doubt.If(!isSure, doubt.GuessedLink)
		return oneOf(named, link)
	case len(idle) > 0:
		return oneOf(idle, link)
	case isConfig || isCertificate || e.Templated && !effect.IsHelper(e.Path):
		return oneOf(all, link)
	}
	return nil
}

// refreshedBeside returns the services that the handlers beside a write would restart or reload:
// all of them, those that the run never does, and those that the file is named after.
func (w *World) refreshedBeside(e *Event) (all, idle, named []string) {
	for _, h := range w.handlersBeside(e) {
		if h.Kind == effect.Start || effect.AppliesHostSettings(h.Service) && !h.Idle {
			continue
		}
		all = appendNew(all, h.Service)
		if h.Idle && !w.IsRefreshed(h.Service) {
			idle = appendNew(idle, h.Service)
		}
		if effect.IsNamedAfter(e.Path, h.Service) {
			named = appendNew(named, h.Service)
		}
	}
	return all, idle, named
}

// SeemsMounted reports whether a file beside containers is named as their settings, and not as their definition.
func SeemsMounted(file string) bool {
	return effect.IsConfigName(file) && !effect.DefinesContainers(file)
}

// isOwnConfig reports whether a file is named as settings, and not as a helper's.
func isOwnConfig(file string) bool { return effect.IsConfigName(file) && !effect.IsHelper(file) }

// isOddKind recognises a file in a folder whose files that do notify are all of some other
// kind. It is usually a helper's or a draft, unless it is named as the folder's own settings.
func (w *World) isOddKind(e *Event) bool {
	kind, dir := path.Ext(e.Path), path.Dir(e.Path)
	isData := kind == ".json" || kind == ".yml" || kind == ".yaml"
	stem := strings.TrimSuffix(path.Base(e.Path), kind)
	// A site's file is named after its domain.
	isNamedAsSettings := stem == "config" || stem == path.Base(dir) || !isData && effect.IsConfigName(e.Path) || strings.HasPrefix(path.Base(dir), "sites-")
	if isNamedAsSettings || effect.IsCertificate(e.Path) || effect.Unknown(path.Base(e.Path)) {
		return false
	}
	notifies := func(other *Event) bool { return len(other.Step.Notifies) > 0 && other.Path != e.Path }
	others := w.files.byFolder[dir]
	return len(e.Step.Notifies) == 0 && slices.ContainsFunc(others, notifies) &&
		!slices.ContainsFunc(others, func(other *Event) bool { return notifies(other) && path.Ext(other.Path) == kind })
}

// isNamedAfterAnother recognises the settings of one product in the folder of another.
func isNamedAfterAnother(file string) bool {
	if owner, _ := product.OfPath(file); owner != nil {
		return true // and that product does not run here
	}
	named := product.OfService(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	dir := path.Dir(file)
	return named != nil && !IsEnvironmentFolder(dir) && dir != "/etc" && !effect.Unknown(path.Base(dir)) && !effect.IsNamedAfter(dir, named.Name)
}

// isMainSetting tells a service's own settings from those of the scripts and tools that share its folders.
func isMainSetting(file, service string) bool {
	base, folder, program := path.Base(file), path.Base(path.Dir(file)), strings.TrimSuffix(service, "d")
	isNamed := effect.IsNamedAfter(base, effect.Stems(service)[0]) || effect.IsNamedAfter(base, program) || effect.IsNamedAfter(folder, program)
	isGeneric := effect.HasAnyWord(base, "config application settings compose") && effect.HasAnyWord(folder, "conf config configuration etc")
	_, part, _ := strings.Cut(service, "-")
	return isNamed || isGeneric || effect.IsNamedAfter(base, part) || effect.Unknown(base)
}
