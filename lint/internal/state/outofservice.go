package state

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func outOfServiceLaw() law {
	return law{
		begin:    beginOutOfService,
		concerns: func(s *State, f *Fact) [][]*Event { return [][]*Event{s.Of(UndoneBy(f.Since.Kind))} },
		judge:    judgeOutOfService,
		unseen:   unseenUndo,
	}
}

func beginOutOfService(s *State) (facts []*Fact) {
	for _, e := range s.Of(effect.Cordon, effect.Drain, effect.Detach) {
		if e.Step.OnFailure() {
			continue
		}
		// A node is drained from another host, so what counts is who asks.
		f := &Fact{Since: e, When: ordinarily(e.When), Doubts: doubt.If(e.Conditional, doubt.MayNotRun), anywhere: mayBeForAnyNode(e)}
		if f.anywhere {
			f.When = simulate.WhateverHost(f.When)
		}
		facts = append(facts, f)
	}
	return facts
}

func judgeOutOfService(_ *State, f *Fact, e *Event) Turn {
	out := f.Since
	if (switchesCluster(out) || switchesCluster(e)) && out.Service != e.Service {
		return Turn{}
	}
	if out.Kind == effect.Detach && out.Name != e.Name && out.Name != "" && e.Name != "" && !effect.Unknown(out.Name+e.Name) {
		return mayEnd(doubt.GuessedLink) // a balancer may know one host by two names
	}
	return ends(true)
}

// mayBeForAnyNode reports whether the host that asks for an event says nothing of the node that it is for.
func mayBeForAnyNode(e *Event) bool {
	return e.Step.Looped || e.Local && e.Delegate == "" || switchesCluster(e)
}

func switchesCluster(e *Event) bool {
	return (e.Kind == effect.Cordon || e.Kind == effect.Uncordon) && e.Product() != nil && e.Product().PausesWhole
}
