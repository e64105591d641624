package plan

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// look is how a service is drawn. Where the hosts of a lane differ, the later constant is shown.
type look uint8

const (
	untouched look = iota
	running
	stale
	stopped
	held
)

func (l look) MarshalText() ([]byte, error) {
	return []byte([...]string{"", "running", "stale", "stopped", "held"}[l]), nil
}

var looks = map[state.Property]look{state.Stale: stale, state.Down: stopped, state.Held: held}

// unsureLink are the doubts with which a file is not drawn as its service's.
const unsureLink = doubt.GuessedLink | doubt.ReadPerUse

// track is one service in one lane.
type track struct {
	Lane    int    `json:"lane"`
	Service string `json:"service"`
}

// change is a track's new look.
type change struct {
	Track int  `json:"track"`
	State look `json:"state"`
}

// tracker lays the facts of package state out over lanes and batches, for a run in
// which variables keep their defaults, every step that then may run does, and none fails.
type tracker struct {
	lanes lanes
	// moves has, for an event, the facts that it begins or ends.
	moves    map[*simulate.Event][]*state.Fact
	services map[string]*service
	tracks   []track
	shown    []look // by track
}

// service holds the units that a service is on, those where the run has come to it, and those where each fact holds.
type service struct {
	present, touched logic.HostSet
	facts            map[*state.Fact]logic.HostSet
}

func newTracker(p Plan, l lanes, unitsOf func(*simulate.Event) logic.HostSet) *tracker {
	k := &tracker{lanes: l, moves: map[*simulate.Event][]*state.Fact{}, services: map[string]*service{}}
	follow := func(name string, e *simulate.Event) {
		if k.services[name] == nil {
			k.services[name] = &service{facts: map[*state.Fact]logic.HostSet{}}
		}
		k.services[name].present = k.services[name].present.Union(unitsOf(e))
	}
	for _, e := range p.Events {
		if keepsRunning(e) && !simulate.IsOff(e.When) {
			follow(e.Service, e)
		}
	}
	for _, property := range []state.Property{state.Held, state.Down, state.Stale} {
		for _, f := range p.State.Facts(property) {
			if f.Link.Doubts.Has(unsureLink) || simulate.IsOff(f.Since.When) {
				continue
			}
			if property != state.Stale || k.services[f.Subject] == nil {
				follow(f.Subject, f.Since)
			}
			k.moves[f.Since] = append(k.moves[f.Since], f)
			for _, turn := range f.Turns {
				if turn.Outcome == state.Ends {
					k.moves[turn.Event] = append(k.moves[turn.Event], f)
				}
			}
		}
	}
	return k
}

func keepsRunning(e *simulate.Event) bool {
	return e.Service != "" && (e.Starts() || e.Refreshes())
}

// concerned returns the followed services that an event is about.
func (k *tracker) concerned(e *simulate.Event) (names []string) {
	if keepsRunning(e) && k.services[e.Service] != nil {
		names = append(names, e.Service)
	}
	for _, f := range k.moves[e] {
		if !slices.Contains(names, f.Subject) {
			names = append(names, f.Subject)
		}
	}
	return names
}

// apply lets an event happen to a service on some units, and returns what the picture shows of it.
func (k *tracker) apply(e *simulate.Event, name string, on logic.HostSet) (changes []change) {
	s := k.services[name]
	s.touched = s.touched.Union(on.Intersect(s.present))
	for _, f := range k.moves[e] {
		switch {
		case f.Subject != name:
		case f.Since == e:
			s.facts[f] = s.facts[f].Union(on.Intersect(s.present))
		default:
			s.facts[f] = s.facts[f].Without(on)
		}
	}
	for i, l := range k.lanes {
		if !s.touched.Overlaps(l.units) {
			continue
		}
		now := running
		for f, units := range s.facts {
			if units.Overlaps(l.units) {
				now = max(now, looks[f.Property])
			}
		}
		at := slices.Index(k.tracks, track{i, name})
		if at < 0 {
			at, k.tracks, k.shown = len(k.tracks), append(k.tracks, track{i, name}), append(k.shown, untouched)
		}
		if k.shown[at] != now {
			k.shown[at], changes = now, append(changes, change{at, now})
		}
	}
	return changes
}
