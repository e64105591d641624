package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// owner is a service that a written file belongs to.
type owner struct {
	service string
	// reloadable says that a reload takes the file up; a unit or a program needs a restart.
	reloadable bool
	// firm is false where only the company that the file keeps suggests the service.
	firm bool
	why  string
	// presumed marks a service that no task of the timeline starts or restarts.
	presumed bool
}

// ownership works out whose files a timeline writes.
type ownership struct {
	p *Pass
	// managed are the services that the timeline starts, restarts or reloads.
	managed []string
	// units are the writes of unit files; also by each file that they name.
	units       []*Event
	unitsNaming map[string][]*Event
	// notifying are the writes that notify a restart or reload; also by the base name and by the folder of their file.
	notifying        []*Event
	byName, byFolder map[string][]*Event
	// silent are the writes that notify nothing, by folder.
	silent map[string][]*Event
	known  map[*Event][]owner
}

func ownersOf(p *Pass, write *Event) []owner {
	o := shared(p, "ownership", newOwnership)
	owners, ok := o.known[write]
	if !ok {
		owners = o.find(write)
		o.known[write] = owners
	}
	return owners
}

func newOwnership(p *Pass) *ownership {
	o := &ownership{p: p, unitsNaming: map[string][]*Event{}, byName: map[string][]*Event{}, byFolder: map[string][]*Event{}, silent: map[string][]*Event{}, known: map[*Event][]owner{}}
	for _, e := range p.Of(effect.Start, effect.Restart, effect.Reload) {
		if e.Service != "" && e.Runtime != effect.StaticPod && !isErrand(p, e) && !isGuessedHandler(e.Step) && !slices.Contains(o.managed, e.Service) {
			o.managed = append(o.managed, e.Service)
		}
	}
	for _, write := range p.Of(effect.Write) {
		if write.Unit != nil {
			o.units = append(o.units, write)
			for _, file := range slices.Concat(write.Unit.Programs, write.Unit.EnvironmentFiles, write.Unit.Files) {
				o.unitsNaming[file] = append(o.unitsNaming[file], write)
			}
		}
		if len(write.Step.Notifies) == 0 {
			o.silent[path.Dir(write.Path)] = append(o.silent[path.Dir(write.Path)], write)
		} else if len(refreshedBy(write.Step)) > 0 {
			o.notifying = append(o.notifying, write)
			o.byName[path.Base(write.Path)] = append(o.byName[path.Base(write.Path)], write)
			o.byFolder[path.Dir(write.Path)] = append(o.byFolder[path.Dir(write.Path)], write)
		}
	}
	return o
}

// find tries the kinds of evidence from the strongest down, and stops at the first that names a service.
func (o *ownership) find(write *Event) []owner {
	if isErrand(o.p, write) || write.Path == "" || write.Runtime == effect.StaticPod {
		return nil
	}
	if owners := o.declared(write); owners != nil {
		return owners
	}
	if write.Service != "" {
		if slices.Contains([]string{".timer", ".target", ".path"}, path.Ext(write.Service)) || write.Unit != nil && (write.Unit.Type == "oneshot" || write.Unit.OnlySupervises) {
			return nil
		}
		owners := []owner{{service: write.Service, firm: write.Unit != nil, why: "it defines the service"}}
		if served, isSocket := strings.CutSuffix(write.Service, ".socket"); isSocket && write.Unit != nil && slices.Contains(write.Unit.Requires, served) {
			owners = append(owners, owner{service: served, why: "its socket is restarted with it"})
		}
		return owners
	}
	_, role := product.OfPath(write.Path)
	if role == product.Watched || role == product.Data || effect.IsContent(write.Path) || effect.NeedsNoRestart(write.Path) {
		return nil
	}
	if owners := o.namedByUnit(write); owners != nil || effect.IsScratch(write.Path) || isSpareCopy(write) || o.isSubmitted(write) {
		return owners
	}
	for _, evidence := range []func(*Event) []owner{o.sameFileNotifies, o.ofProduct, o.byConvention, o.neighboursNotify, o.byRole} {
		if owners := evidence(write); owners != nil {
			return slices.DeleteFunc(owners, func(candidate owner) bool { return isOthersFile(write, candidate.service) })
		}
	}
	return nil
}

// isOthersFile recognises a file that the table names as one product's, in another's folder.
func isOthersFile(write *Event, service string) bool {
	owning, role := product.OfPath(write.Path)
	ofFolder, _ := product.OfPath(path.Dir(write.Path))
	known := product.OfService(service)
	return role == product.Config && ofFolder != owning && known != nil && known != owning && effect.IsNamedAfter(path.Dir(write.Path), known.Name) &&
		!effect.IsNamedAfter(path.Dir(write.Path), owning.Name)
}

// isSpareCopy recognises a file that is copied under a name made from its own.
func isSpareCopy(write *Event) bool {
	stem := strings.TrimSuffix(write.From, path.Ext(write.From))
	return write.From != "" && path.Dir(write.From) == path.Dir(write.Path) && strings.HasPrefix(write.Path, stem) && len(write.Path) > len(write.From)
}

// isSubmitted reports whether a later task takes the file as its input.
func (o *ownership) isSubmitted(write *Event) bool {
	for _, step := range o.p.Steps[write.Step.Index:] {
		if !writtenTogether(step, write.Step) || step.Play != write.Step.Play {
			break
		}
		if first(step.Events, func(e *Event) bool {
			return e.Submits(write.Path) || e.Kind == effect.Write && e.From == path.Dir(write.Path)
		}) != nil {
			return true
		}
	}
	return false
}

func (o *ownership) declared(write *Event) (owners []owner) {
	for service, globs := range o.p.Project.Declared.Services {
		if slices.ContainsFunc(globs, func(glob string) bool { return effect.Under(write.Path, strings.TrimSuffix(glob, "/**")) }) {
			owners = append(owners, owner{service: effect.ServiceName(service), reloadable: true, firm: true, why: "the project's configuration says so"})
		}
	}
	slices.SortFunc(owners, func(a, b owner) int { return strings.Compare(a.service, b.service) })
	return owners
}

func (o *ownership) namedByUnit(write *Event) (owners []owner) {
	units, replacesTree := o.unitsNaming[write.Path], write.Tree || write.From != ""
	if replacesTree {
		units = o.units
	}
	for _, unit := range units {
		runs := slices.Contains(unit.Unit.Programs, write.Path) || slices.Contains(unit.Unit.EnvironmentFiles, write.Path)
		// An archive that is unpacked, or a link that is turned, replaces what lies below it.
		runs = runs || replacesTree && strings.Contains(write.Path, effect.Family(unit.Service)) &&
			slices.ContainsFunc(unit.Unit.Programs, func(program string) bool { return effect.Under(program, write.Path) })
		if (runs || slices.Contains(unit.Unit.Files, write.Path)) && unit.Unit.Type != "oneshot" && together(unit, write) {
			owners = addOwner(owners, owner{service: unit.Service, reloadable: !runs, firm: true, why: "its unit names the file"})
		}
	}
	return owners
}

func (o *ownership) ofProduct(write *Event) (owners []owner) {
	owning, role := product.OfPath(write.Path)
	if owning == nil || role == product.Config && effect.IsHelper(write.Path) && (effect.IsCertificate(write.Path) || path.Base(write.Path)[0] == '.') {
		return nil
	}
	for _, service := range o.managed {
		if product.OfService(service) == owning {
			owners = append(owners, owner{service: service, reloadable: role == product.Config, firm: !o.isOddKind(write), why: "the file is " + owning.Name + "'s"})
		}
	}
	// Of several services of one product, the file's name often tells which.
	if named := slices.DeleteFunc(slices.Clone(owners), func(candidate owner) bool {
		return !strings.Contains(write.Path, effect.Family(candidate.service))
	}); len(named) > 0 {
		return named
	}
	if owners != nil || role != product.Config {
		return owners
	}
	// With no task that starts or restarts it, a handler shows that it runs, or that every host has it.
	hasHandler := slices.ContainsFunc(write.Step.Play.Handlers, func(h *simulate.Handler) bool {
		return h.Role == write.Step.Role && slices.ContainsFunc(strings.Fields(h.Name), func(word string) bool { return product.OfService(word) == owning })
	})
	if !hasHandler && (len(o.p.About(owning.Name)) > 0 || !effect.ComesWithTheSystem(owning.Name)) {
		return nil
	}
	return []owner{{service: owning.Name, reloadable: true, firm: hasHandler, why: "the file is " + owning.Name + "'s", presumed: true}}
}

func (o *ownership) byConvention(write *Event) (owners []owner) {
	for _, service := range o.managed {
		config, program := effect.Conventional(write.Path, service)
		if config || program && (effect.IsConfigName(write.Path) || o.mayRun(service, write)) {
			owners = append(owners, owner{service: service, reloadable: config, firm: !config || !o.isOddKind(write), why: "the file is named after it"})
		}
	}
	return owners
}

// mayRun reports whether a service may be running the program that is named after it.
// A product's table or the unit knows better, and a script is usually a client.
func (o *ownership) mayRun(service string, program *Event) bool {
	known := product.OfService(service)
	return (known == nil || known.Binaries == "") && program.Tool != "template" && !slices.Contains(o.p.services, service+".timer") &&
		!slices.ContainsFunc(o.units, func(e *Event) bool { return e.Service == service && e.Unit.Type == "oneshot" })
}

func addOwner(owners []owner, o owner) []owner {
	if i := slices.IndexFunc(owners, func(other owner) bool { return other.service == o.service }); i >= 0 {
		owners[i].firm = owners[i].firm || o.firm
		return owners
	}
	return append(owners, o)
}
