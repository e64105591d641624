package entity

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// The evidence in this file is that something names the file as a service's.

func (w *World) byDeclaration(e *Event) (links []Link) {
	covers := func(glob string) bool { return effect.Under(e.Path, strings.TrimSuffix(glob, "/**")) }
	for _, service := range slices.Sorted(maps.Keys(w.declared.Services)) {
		if slices.ContainsFunc(w.declared.Services[service], covers) {
			links = append(links, Link{Service: effect.ServiceName(service), Evidence: Declaration, Reloadable: e.Unit == nil})
		}
	}
	return links
}

// byDefinition links a unit or a drop-in to its service, if that has a process to go stale.
func (w *World) byDefinition(e *Event) []Link {
	if e.Unit == nil || HasNoProcess(e.Service) || e.Unit.Type == "oneshot" || e.Unit.OnlySupervises || e.Kind == effect.Remove && !e.Unit.DropIn {
		return nil
	}
	// To restart a mount is to unmount it under whatever uses it.
	return w.ifItRuns(e, Link{Service: e.Service, Evidence: Defines, Doubts: doubt.If(path.Ext(e.Service) == ".mount", doubt.LeftToOperator)})
}

// HasNoProcess recognises the units that a daemon reload brings up to date.
func HasNoProcess(unit string) bool {
	return slices.Contains([]string{".timer", ".target", ".path"}, path.Ext(unit))
}

func (w *World) byUnit(e *Event) (links []Link) {
	for _, unit := range w.files.unitsNaming[e.Path] {
		runs := slices.Contains(unit.Unit.Programs, e.Path) || slices.Contains(unit.Unit.EnvironmentFiles, e.Path) || replacesCode(e, unit)
		named := runs || slices.Contains(unit.Unit.Files, e.Path)
		if named && unit.Unit.Type != "oneshot" && unit.Meets(e) && !LinksTo(links, unit.Service) {
			// An application server's workers read their source anew at a reload.
			link := Link{Service: unit.Service, Evidence: UnitNames, Reloadable: !runs || e.Tool == "git", Doubts: doubt.If(!runs && e.Tree, doubt.ReadPerUse)}
			links = append(links, w.ifItRuns(e, link)...)
		}
	}
	return links
}

// replacesCode reports whether an archive is unpacked, or a link is turned, above what a unit runs.
func replacesCode(e, unit *Event) bool {
	// A folder such as /opt or a home holds the code of many, and only the archive's name tells whose this is.
	isShared := effect.Thing{Kind: "folder", Name: e.Path}.ComesWithTheSystem() || strings.HasSuffix(e.Path, "bin") || path.Dir(e.Path) == "/home"
	isIts := effect.IsNamedAfter(e.Path+" "+path.Base(e.Source), unit.Service) || !isShared && e.Tool != "copy" && e.Step.WrittenWith(unit.Step)
	return (e.Tree || e.From != "") && isIts && slices.ContainsFunc(unit.Unit.Code(), func(code string) bool { return effect.Under(code, e.Path) })
}

func (w *World) byMount(e *Event) []Link {
	var containers []string
	for _, mount := range append(foldersAbove(e.Path), e.Path) {
		for _, start := range w.files.mounting[mount] {
			if start.Meets(e) && (mount == e.Path || start.Step.WrittenWith(e.Step)) {
				containers = appendNew(containers, start.Service)
			}
		}
		for _, file := range w.files.composeFiles[mount] {
			if file.Meets(e) && (mount == e.Path || file.Step.WrittenWith(e.Step)) {
				containers = appendNew(containers, w.projectOf(file)...)
			}
		}
	}
	isBesideSettings := len(containers) == 1 && w.files.inside[e.Path] == "" && !effect.HasAnyWord(path.Base(e.Path), "config static") &&
		product.OfService(containers[0]).NamesOtherSettings(path.Base(e.Path))
	return oneOf(containers, Link{Evidence: Mounted, Reloadable: true, Doubts: doubt.If(!isOwnConfig(e.Path) || isBesideSettings, doubt.ReadPerUse)})
}

func (w *World) byProduct(e *Event) []Link {
	owner, role := product.OfPath(e.Path)
	if owner == nil || role == product.Config && effect.IsHelper(e.Path) && (effect.IsCertificate(e.Path) || path.Base(e.Path)[0] == '.') && !product.Lists(e.Path) {
		return nil
	}
	link := Link{Evidence: ProductTable, Reloadable: role == product.Config && owner.ReloadTakesUp(e.Path)}
	if role == product.Config {
		mayBeNoSettings := e.Tree || e.Path == "/etc/"+owner.Name || (effect.IsScript(e.Path) || w.isOddKind(e)) && !product.Lists(e.Path) ||
			effect.IsTargetList(e.Path) || effect.IsTargetList(e.Source) || isForClients(e, owner)
		link.Doubts = doubt.If(mayBeNoSettings, doubt.ReadPerUse)
	}
	reads := func(service string) bool { return product.OfService(service).Reads(owner) }
	if links := w.among(e, link, w.OfProduct(owner), reads); links != nil || role != product.Config {
		return links
	}
	if len(w.About(owner.Name)) > 0 {
		return nil
	}
	if e.Templated {
		if handled := slices.DeleteFunc(slices.Clone(w.handledInPlay(e)), func(service string) bool { return !reads(service) }); len(handled) > 0 {
			return oneOf(handled, link)
		}
	}
	// No task or handler names it, but it may come with its package, or with the system.
	installed := simulate.First(w.Of(effect.Install), func(install *Event) bool {
		return install.Step.WrittenWith(e.Step) && install.Product() == owner
	})
	if installed == nil && !effect.ComesWithTheSystem(owner.Name) {
		return nil
	}
	return w.byProductAlone(e)
}

// byProductAlone links a product's settings to it where the run never names it. Another playbook may have started it.
func (w *World) byProductAlone(e *Event) []Link {
	owner, role := product.OfPath(e.Path)
	if role != product.Config || len(w.About(owner.Name)) > 0 || len(w.OfProduct(owner)) > 0 || effect.IsHelper(e.Path) && !effect.IsForeign(e.Path) {
		return nil
	}
	return []Link{{Service: owner.Name, Evidence: ProductTable, Reloadable: owner.ReloadTakesUp(e.Path), Doubts: doubt.MayBeDown}}
}

// byConfig links a certificate or an included file to the service whose configuration names it.
func (w *World) byConfig(e *Event) []Link {
	if !effect.IsCertificate(e.Path) && !effect.IsKeyStore(e.Path) && !effect.IsConfigName(e.Path) {
		return nil
	}
	configs := w.roleOf(e).notifying
	// Certificates often have a role of their own.
	if effect.IsCertificate(e.Path) && !effect.Unknown(path.Base(e.Path)) {
		configs = slices.Concat(configs, w.notifyingTemplates(e.Step.Play))
	}
	for _, config := range configs {
		if config.Path == e.Path || config.Unit != nil || !config.Step.WrittenWith(e.Step) && !config.Meets(e) {
			continue
		}
		if includesByPattern(config, e.Path) {
			return oneOf(Refreshed(config.Step), Link{Evidence: ConfigNames, Reloadable: true})
		}
		if w.namesFile(config, e.Path) {
			isReadAtStart := effect.IsKeyStore(e.Path) || effect.IsCertificate(e.Path) && !effect.IsHelper(e.Path)
			return oneOf(Refreshed(config.Step), Link{Evidence: ConfigNames, Reloadable: true, Doubts: doubt.If(!isReadAtStart, doubt.ReadPerUse)})
		}
	}
	return nil
}

var aboutCertificates = regexp.MustCompile(`(?i)ssl|tls|cert|\.crt|\.pem`)

// notifyingTemplates returns those of a play that may name a certificate.
func (w *World) notifyingTemplates(play *simulate.Play) []*Event {
	templates, known := w.files.notifyingIn[play]
	if !known {
		writes := slices.Clone(simulate.InPlay(w.Of(effect.Write), play))
		templates = slices.DeleteFunc(writes, func(e *Event) bool {
			return !e.Templated || len(e.Step.Notifies) == 0 || !aboutCertificates.MatchString(e.Content().Text)
		})
		w.files.notifyingIn[play] = templates
	}
	return templates
}

// byPackage links a new version of a package to the service that it is named after.
func (w *World) byPackage(install *Event) []Link {
	if !install.Upgrade {
		return nil
	}
	if links := w.byEnvironment(install); links != nil {
		return links
	}
	server := install.Product()
	// Most packages restart what they replace. Those of a quorum leave that to the operator.
	restartsItself := !install.Unstarted && (install.Activates || server != nil && !server.Quorum && !server.RunsWorkloads)
	link := Link{Evidence: PackageName, Doubts: doubt.If(restartsItself, doubt.UnseenCure)}
	return w.among(install, link, appendNew(w.namedIn(install.Name), w.OfProduct(server)...), func(service string) bool {
		return server != nil && product.OfService(service) == server || service == install.Name
	})
}

// byEnvironment links a Python package to the units that run a program of its virtualenv. The tools that build packages are no part of that.
func (w *World) byEnvironment(install *Event) (links []Link) {
	if install.Environment == "" || effect.HasAnyWord(install.Name, "pip setuptools wheel virtualenv") {
		return nil
	}
	for _, unit := range w.files.unitsNaming[install.Environment] {
		runs := slices.ContainsFunc(unit.Unit.Programs, func(program string) bool { return effect.Under(program, install.Environment+"/bin") })
		if runs && unit.Unit.Type != "oneshot" && unit.Meets(install) && !LinksTo(links, unit.Service) {
			links = append(links, w.ifItRuns(install, Link{Service: unit.Service, Evidence: UnitNames, Reloadable: true})...)
		}
	}
	return links
}
