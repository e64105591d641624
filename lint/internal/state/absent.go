package state

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Absence is the Use of a thing that is not yet there on a new host, as only a later event creates it.
type Absence struct {
	effect.Thing
	Use, Maker *Event
	Doubts     doubt.Set
}

// Absent returns the uses of things before they are created, in run order.
func (s *State) Absent() (found []Absence) {
	makers, end := s.makers()
	for _, use := range s.Events[:end] {
		if use.Step.DryRun || use.Conditional {
			continue
		}
		// Working out a folder renders the task's options again.
		isMadeLater := func(folder string) bool {
			made := makers[effect.Thing{Kind: "folder", Name: folder}]
			return len(made) > 0 && made[len(made)-1].Index > use.Index
		}
		for _, thing := range needsOf(use, isMadeLater(use.Path) || isMadeLater(path.Dir(use.Path))) {
			maker := simulate.First(makers[thing], func(e *Event) bool { return logic.Possible(e.On, use.On) && s.IsErrand(e) == s.IsErrand(use) })
			if maker == nil || maker.Step.Index <= use.Step.Index || !maker.Meets(use) || isGuarded(use) {
				continue
			}
			if proven, doubts := s.isProvided(thing, use, maker); !proven {
				doubts |= doubt.If(simulate.IsOff(use.When) || simulate.IsOff(logic.Given(maker.When, use.When)), doubt.MayNotRun) |
					doubt.If(maker.Upgrade, doubt.Planned) | doubt.If(effect.Unknown(thing.Name) && thing.Kind != "folder" && !use.Step.WrittenWith(maker.Step), doubt.GuessedLink) |
					// An account that is given a key may be the one that Ansible logs in as.
					doubt.If(use.Tool == "authorized_key" || thing.Kind == "group" && maker.Tool == "user", doubt.UnseenCure) |
					doubt.If(s.IsErrand(use), doubt.UnseenCure) // the machine that runs Ansible is no new host
				found = append(found, Absence{thing, use, maker, doubts})
			}
		}
	}
	return found
}

// isGuarded reports whether a use depends on what the host has, other than by the changes that notify a handler.
func isGuarded(use *Event) bool { return simulate.AsksTheHost(use.Step.Guard) }

// makers returns the events that create each thing, and how many events come before the last of them.
func (s *State) makers() (makers map[effect.Thing][]*Event, end int) {
	makers = map[effect.Thing][]*Event{}
	for _, e := range s.Of(effect.Configure, effect.Write, effect.Install) {
		var things []effect.Thing
		switch {
		case e.Step.OnFailure():
		case e.Kind == effect.Configure:
			things = e.Makes()
		case e.Kind == effect.Install:
			things = effect.InPackage(e.Name)
		case e.Unit != nil && !e.Unit.DropIn, effect.IsInitScript(e.Path):
			things = []effect.Thing{{Kind: "unit", Name: e.Service}}
		case !e.Edit && !e.Tree:
			things = []effect.Thing{{Kind: "program", Name: e.Path}}
		}
		for _, thing := range things {
			if makers[thing] == nil {
				end = e.Index
			}
			makers[thing] = append(makers[thing], e)
		}
	}
	return makers, end
}

func needsOf(e *Event, folders bool) []effect.Thing {
	var things []effect.Thing
	if e == e.Step.Events[0] || e.Step.Looped {
		things = e.Needs(folders)
	}
	switch {
	case e.Runtime == effect.System && e.Service != "" && e.Service != product.TrustStore && (e.Starts() || e.Kind == effect.Stop || e.Kind == effect.Enable):
		things = append(things, effect.Thing{Kind: "unit", Name: e.Service})
	case e.Kind == effect.Opaque && e.Path != "":
		things = append(things, effect.Thing{Kind: "program", Name: e.Path})
	case e.Step.IsCommand() && product.OfClient(e.Tool) != nil && e.Delegate == "":
		things = append(things, effect.Thing{Kind: "program", Name: e.Tool})
	}
	return things
}

// isProvided says whether the system, or something before a use, brings a thing along.
func (s *State) isProvided(thing effect.Thing, use, maker *Event) (proven bool, doubts doubt.Set) {
	if thing.ComesWithTheSystem() {
		return true, doubt.None
	}
	for _, e := range simulate.Before(s.Events, use) {
		if !e.Changes() {
			continue
		}
		isBelow := thing.Kind == "folder" && e.Path != "" && e.Kind != effect.Remove && e.Step != use.Step && effect.Under(e.Path, thing.Name)
		isAbove := (thing.Kind == "folder" || thing.Kind == "program") && (e.Tree || e.From != "") && effect.Under(thing.Name, e.Path)
		isInPackage := e.Kind == effect.Install && (effect.IsNamedAfter(thing.Name, strings.TrimSuffix(e.Name, "-server")) || thing.IsOf(e.Product()))
		switch {
		case isInPackage && thing.Kind == "folder" && path.Dir(path.Dir(thing.Name)) == "/etc" && maker.Step.WrittenWith(use.Step):
			doubts |= doubt.UnseenCure // which folders a package brings below its own differs by its maker
		case isInPackage, isBelow && (e.Kind == effect.Configure || e.Tree):
			if logic.Possible(e.On, use.On) {
				return true, doubt.None
			}
		case doubts != doubt.None:
		case isBelow, isAbove, e.Kind == effect.Install && strings.HasPrefix(e.Name, thing.Name+"-"), e.Names(path.Base(thing.Name)), e.Kind == effect.Configure && thing.Kind == "folder" && e.Name == "user",
			(e.Kind == effect.Install || e.Kind == effect.Opaque || e.Tree && thing.Kind != "user" && thing.Kind != "group") && (e.Step.WrittenWith(maker.Step) || e.Step.WrittenWith(use.Step)) &&
				(maker.Kind != effect.Install || e.Kind != effect.Install || e.Product() != nil || effect.Unknown(e.Name)):
			doubts |= doubt.If(logic.Possible(e.On, use.On), doubt.UnseenCure)
		}
	}
	unseen := slices.ContainsFunc(s.blindSpots().unresolved, func(step *simulate.Step) bool { return step.Index < use.Step.Index })
	// Roles and plays that are written apart may count on a host that something else has prepared.
	return false, doubts | doubt.If(unseen || !use.Step.WrittenWith(maker.Step) && (use.Step.Play != maker.Step.Play || use.Stops()), doubt.UnseenCure)
}
