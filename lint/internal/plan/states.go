package plan

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// state is how a service stands. Where the hosts of a lane differ, the later constant is shown.
type state uint8

const (
	untouched state = iota
	running
	stale
	stopped
	held
)

func (s state) MarshalText() ([]byte, error) {
	return []byte([...]string{"", "running", "stale", "stopped", "held"}[s]), nil
}

// after returns a service's state once an effect on it has happened.
func (s state) after(e effect.Effect) state {
	switch {
	case e.Kind == effect.Hold || e.Kind == effect.Mask:
		return held
	case s == held && (e.Kind == effect.Release || e.Kind == effect.Unmask):
		return stopped
	case s == held:
		return held
	case e.Stops():
		return stopped
	case e.Kind == effect.Write && e.IfAbsent, e.Kind == effect.Install && !e.Upgrade:
		return s
	case e.Kind == effect.Write || e.Kind == effect.Install:
		return max(s, stale)
	case s == stale && e.Kind == effect.Start && !e.Converges:
		return stale
	case e.Starts(), e.Kind == effect.Reboot && s != untouched, s != stopped && (e.Kind == effect.Restart || e.Kind == effect.Reload):
		return running
	}
	return s
}

// track is one service in one lane.
type track struct {
	Lane    int    `json:"lane"`
	Service string `json:"service"`
}

// change is a track's new state.
type change struct {
	Track int   `json:"track"`
	State state `json:"state"`
}

// tracker follows the services through a run in which variables keep their
// defaults, every step that then may run does, and none fails.
type tracker struct {
	lanes lanes
	// readers gives the services that read what an event writes.
	readers  func(*simulate.Event) []string
	services []string
	states   map[string]*units
	tracks   []track
	shown    []state // by track
}

// units holds, for each state, the units on which a service is in it.
type units [held + 1]logic.HostSet

// newTracker follows each service only on the units where the run starts or
// stops it: elsewhere a change to its files says nothing.
func newTracker(p Plan, l lanes, unitsOf func(*simulate.Event) logic.HostSet) *tracker {
	k := &tracker{lanes: l, readers: p.Readers, states: map[string]*units{}}
	for _, event := range p.Events {
		if event.Kind == effect.Write || event.Service == "" || untouched.after(event.Effect) == untouched || isOff(event.When) {
			continue
		}
		if k.states[event.Service] == nil {
			k.services, k.states[event.Service] = append(k.services, event.Service), &units{}
		}
		present := &k.states[event.Service][untouched]
		*present = present.Union(unitsOf(event))
	}
	return k
}

// concerned returns the followed services that an event is about.
func (k *tracker) concerned(event *simulate.Event) []string {
	switch {
	case event.Kind == effect.Reboot:
		return k.services
	case event.Kind == effect.Write || event.Kind == effect.Install:
		return slices.DeleteFunc(slices.Clone(k.readers(event)), func(service string) bool { return k.states[service] == nil })
	case k.states[event.Service] != nil:
		return []string{event.Service}
	}
	return nil
}

// apply lets an event happen to a service on some units, and returns what the picture shows of it.
func (k *tracker) apply(event *simulate.Event, service string, on logic.HostSet) []change {
	var next units
	for was, set := range k.states[service] {
		now := state(was).after(event.Effect)
		next[was] = next[was].Union(set.Without(on))
		next[now] = next[now].Union(set.Intersect(on))
	}
	k.states[service] = &next

	var changes []change
	for i, l := range k.lanes {
		now := held
		for now > untouched && !next[now].Overlaps(l.units) {
			now--
		}
		if now == untouched {
			continue
		}
		at := slices.Index(k.tracks, track{i, service})
		if at < 0 {
			at, k.tracks, k.shown = len(k.tracks), append(k.tracks, track{i, service}), append(k.shown, untouched)
		}
		if k.shown[at] != now {
			k.shown[at], changes = now, append(changes, change{at, now})
		}
	}
	return changes
}
