package state

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Outage is how many members of a cluster are Down or Starting together.
type Outage struct {
	// Down of Members are out. Without an inventory they are not Counted, and Members is three.
	Down, Members int
	Counted       bool
	// Earlier is a stop on other members that is still in force, or nil.
	Earlier *Event
	// AddsUp says that the batches of the play each stop members, and none starts them.
	AddsUp bool
	Doubts doubt.Set
}

// LosesMajority reports whether those that are left are no majority.
func (o Outage) LosesMajority() bool { return o.Down >= 2 && o.Members-o.Down <= o.Members/2 }

// LosesAll reports whether none of several is left.
func (o Outage) LosesAll() bool { return o.Down >= 2 && o.Down == o.Members }

// String words how many are out.
func (o Outage) String() string {
	switch {
	case o.Counted:
		return fmt.Sprintf("%d of %d members", o.Down, o.Members)
	case o.Down < o.Members:
		return "all members but one"
	}
	return "every member"
}

// Interruptions returns the events that take a service or a host out of work in a run with
// no failure. A drain is moved from the host that asks for it to the play's own host.
func (s *State) Interruptions() []*Event { return s.interruptions() }

// SideRestarts returns the restarts that a new version brings with it: of a container that is
// replaced, or by a package's own scripts.
func (s *State) SideRestarts() []*Event { return s.sideRestarts() }

func (s *State) findSideRestarts() (restarts []*Event) {
	for _, e := range s.Of(effect.Start, effect.Install) {
		service := e.Service
		if e.Kind == effect.Install && e.Pinned && e.Activates && e.Product() != nil {
			service = e.Product().Name
		} else if !e.Converges || e.Composed || !strings.Contains(path.Base(e.Image), ":") {
			continue
		}
		if !e.Local && !e.Step.OnFailure() && e.Step.Handler == nil && !s.Is(Down, service, e) {
			restart := *e
			restart.Effect = effect.Effect{Kind: effect.Restart, Service: service, Runtime: e.Runtime, Conditional: e.Conditional}
			restarts = append(restarts, &restart)
		}
	}
	return restarts
}

func (s *State) findInterruptions() (events []*Event) {
	for _, e := range s.Of(effect.Stop, effect.Hold, effect.Restart, effect.Reboot, effect.Drain, effect.Detach) {
		if e.Kind == effect.Drain || e.Kind == effect.Detach {
			if e.Kind == effect.Drain && e.Step.Looped || e.Step.SameForAllHosts() && !effect.Unknown(e.Name) {
				continue // of other nodes
			}
			moved := *e
			moved.On, moved.Delegate, moved.Local, moved.Service = e.When, "", false, ""
			e = &moved
		}
		// What is down already is only brought back, or stays as it is.
		if !e.Local && !e.Step.OnFailure() && !e.IfAbsent && (e.Service == "" || !s.Is(Down, e.Service, e)) {
			events = append(events, e)
		}
	}
	return events
}

// OutageAt counts the members of a cluster that are out once an interruption has happened.
func (s *State) OutageAt(e *Event, c entity.Cluster) Outage {
	step := e.Step
	o := Outage{Down: 3, Members: 3, Doubts: c.Doubts | doubt.If(e.Conditional || simulate.IsOff(e.When), doubt.MayNotRun)}
	if down := s.Begun(Down, e); down != nil && e.Delegate == "" && step.Play.Rolls() {
		o.AddsUp = down.End != nil && !slices.ContainsFunc(down.Turns, func(t Turn) bool { return t.Step.Play == step.Play }) &&
			!slices.ContainsFunc(step.Play.Steps, func(other *simulate.Step) bool { return other.Unresolved })
	}
	if s.Inventory != nil {
		s.count(&o, e, c)
	}
	if !o.Counted && e.Delegate == "" && !o.AddsUp {
		o.Down = batchOfThree(step.Play.Serial)
	}
	if limit, err := strconv.Atoi(step.Throttle); err == nil && limit > 0 && !e.Stops() {
		o.Down = min(o.Down, limit)
	}
	if entity.SparesOneHost(e.On) {
		o.Down = min(o.Down, o.Members-1)
	}
	proven, doubts := s.takesTurns(e, o)
	o.Doubts |= doubts
	if proven && o.Earlier == nil {
		o.Down = 1
	}
	return o
}

// count fills in an outage from the inventory, unless that may have more members than it lists.
func (s *State) count(o *Outage, e *Event, c entity.Cluster) {
	all, hit, earlier := s.members(e, c), usualHosts(e.On), logic.HostSet{}
	if all.Has(len(s.Inventory.Hosts)) {
		return
	}
	for _, other := range e.Step.Events {
		// A loop restarts one item after the other, but its stops add up.
		if e.Stops() && other.Kind == e.Kind && effect.SameService(other.Service, e.Service) {
			hit = hit.Union(usualHosts(other.On))
		}
	}
	for _, f := range s.FactsOf(Down, cmp.Or(e.Service, c.Name)) {
		stop := f.Since.Step
		isOwnBatch := stop.Play == e.Step.Play && stop.Play.Rolls()
		if stop != e.Step && !stop.OnFailure() && !isOwnBatch && f.HoldsDuring(e) {
			if others := usualHosts(f.leftBefore(e)).Intersect(all).Without(hit); !others.Empty() {
				earlier, o.Earlier = earlier.Union(others), f.Since
			}
		}
	}
	hit = hit.Intersect(all)
	o.Down, o.Members, o.Counted = hit.Len(), all.Len(), true
	if e.Delegate == "" && !o.AddsUp {
		o.Down = LargestBatch(e.Step.Play, hit)
	}
	if (Outage{Down: earlier.Len(), Members: o.Members}).LosesMajority() {
		o.Down, o.Earlier = 0, nil // the outage began there
	} else if o.Down > 0 {
		o.Down += earlier.Len()
	}
}

// members returns a cluster's hosts in the inventory: its group, or else wherever the playbook starts or stops the service.
func (s *State) members(e *Event, c entity.Cluster) logic.HostSet {
	if c.Group != "" && s.Inventory.Group(c.Group) != nil {
		return s.Inventory.MemberSet(c.Group)
	}
	hosts := usualHosts(e.On)
	if e.Service == "" {
		return hosts.Union(e.Step.Play.Hosts.PossibleHosts())
	}
	for _, other := range s.About(e.Service) {
		if other.Starts() || other.Stops() {
			hosts = hosts.Union(usualHosts(other.On))
		}
	}
	return hosts
}

// takesTurns says whether an event comes to one member after the other.
func (s *State) takesTurns(e *Event, o Outage) (proven bool, doubts doubt.Set) {
	step, play := e.Step, e.Step.Play
	oneAtATime := !step.Looped || !e.Stops()
	if e.Delegate != "" {
		if !step.Looped && !step.RunOnce && !step.SameForAllHosts() && !play.Rolls() && step.Throttle == "" && !s.IsForOneHost(e.When) {
			return false, doubt.NotACluster // each host has a delegate of its own
		}
		return oneAtATime || s.Inventory == nil && s.OneHost(e.On), doubt.None
	}
	_, err := strconv.Atoi(step.Throttle)
	choosesThrottle := step.Throttle != "" && err != nil && !e.Stops()
	choosesSerial := play.Serial.Variable && !o.AddsUp && !entity.SparesOneHost(e.On)
	choosesHosts := effect.Unknown(play.Pattern) && len(entity.PlayGroups(play)) == 1 &&
		(s.Inventory != nil || effect.HasAnyWord(play.Pattern, "host node member"))
	isOne := oneAtATime && (entity.SeemsForOneHost(e.When) || s.excludesOneAnother(e) || entity.IsForLeader(play) || s.IsSingleMachine(play))
	proven = e.Gated || step.RunOnce && !o.AddsUp || oneAtATime && s.IsForOneHost(e.When)
	return proven, doubt.If(choosesThrottle || choosesSerial || choosesHosts, doubt.LeftToOperator) |
		doubt.If(isOne || entity.PicksSomeHosts(step.Guard), doubt.NotACluster) | doubt.If(s.hasSerialTwin(e), doubt.Deliberate) |
		doubt.If(isForStoppedMembers(e), doubt.MayBeDown)
}

// excludesOneAnother reports whether an event's condition can hold for either of two hosts of the inventory, and not for both.
func (s *State) excludesOneAnother(e *Event) bool {
	if s.Inventory == nil {
		return false
	}
	var each []*logic.Cond
	for host := range usualHosts(e.When).All() {
		if each = append(each, simulate.WhateverHost(logic.And(e.When, logic.In(logic.HostsOf(host))))); len(each) == 2 {
			return !logic.Possible(each...)
		}
	}
	return false
}

// isForStoppedMembers reports whether an event happens only where the run has found a service not to be running.
func isForStoppedMembers(e *Event) bool {
	return logic.Answer(e.When, func(atom *logic.Atom) bool {
		q, asks := simulate.Asks(atom)
		_, runs := q.Runs()
		isActive := q.Test == simulate.Equals && q.Value == "0" && q.Of.Step != nil && q.Of.Is("rc") &&
			slices.ContainsFunc(q.Of.Step.Events, func(probe *Event) bool {
				return probe.Kind == effect.Probe && !probe.Remote && probe.Service == e.Service
			})
		return asks && (runs || isActive && e.Service != "")
	}, true) == logic.False
}

// hasSerialTwin recognises a change that two plays share out: a serial one, and a parallel one
// for the hosts that are left, such as the leader or those that are not serving anyway.
func (s *State) hasSerialTwin(e *Event) bool {
	step, play := e.Step, e.Step.Play
	return slices.ContainsFunc(s.Of(e.Kind), func(other *Event) bool {
		twin := other.Step.Play
		if twin == play || max(twin.Index-play.Index, play.Index-twin.Index) > 2 || !twin.Rolls() {
			return false
		}
		sorted := other.Step.Pos == step.Pos && twin.Pattern != play.Pattern && s.Created[play.Pattern] != nil && s.Created[twin.Pattern] != nil
		isSameChange := other.Step.Pos == step.Pos || other.Service == e.Service && twin.Pattern == play.Pattern && simulate.VariesByHost(step.Guard)
		return sorted || isSameChange && !logic.Possible(other.Step.Guard, step.Guard)
	})
}

// LargestBatch returns the most of some hosts that share a batch of a play; without an inventory it is 0.
func LargestBatch(play *simulate.Play, hit logic.HostSet) (largest int) {
	for _, batch := range play.Batches {
		count := 0
		for _, host := range batch {
			if hit.Has(host.Index) {
				count++
			}
		}
		largest = max(largest, count)
	}
	return largest
}

// batchOfThree is the largest batch of a play that has three hosts, the usual size of a quorum.
func batchOfThree(serial simulate.Serial) (largest int) {
	if serial.Unknown {
		return 1
	}
	for left, i := 3, 0; left > 0; i++ {
		size := left
		if len(serial.Sizes) > 0 {
			number, percent := strings.CutSuffix(serial.Sizes[min(i, len(serial.Sizes)-1)], "%")
			if n, err := strconv.Atoi(number); err == nil && percent {
				size = max(1, n*3/100)
			} else if n > 0 {
				size = n
			}
		}
		largest, left = max(largest, min(size, left)), left-size
	}
	return largest
}

// usualHosts are those for which a condition holds while variables keep their defaults, if it holds then.
func usualHosts(c *logic.Cond) logic.HostSet {
	if usual := simulate.ByDefault(c); usual != logic.False {
		return usual.PossibleHosts()
	}
	return c.PossibleHosts()
}
