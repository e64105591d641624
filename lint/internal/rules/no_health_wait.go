package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/policy"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "no-health-wait",
		Summary:  "A rolling play moves on, or a service is used, without waiting for it to be ready.",
		Protects: Clusters,
		Severity: Warning,
		Check: func(p *Pass) {
			lastOfBatch := map[*simulate.Play]Finding{}
			for _, starting := range p.Facts(state.Starting) {
				start, play := starting.Since, starting.Since.Step.Play
				checkEarlyUse(p, starting)
				if start.Local || !starting.Interrupts() {
					continue
				}
				checkNextTurn(p, starting)
				// A sleep is left to fixed-sleep.
				if play.Rolls() && !p.OneHost(play.Hosts) && !starting.EndsIn(play) && !starting.IsSleptOn(nextPlay(p, play)) {
					f, ok := leftForNextBatch(p, starting)
					if earlier, seen := lastOfBatch[play]; ok && (!seen || !policy.IsSurer(p.rule.Name, earlier.Doubts, f.Doubts)) {
						lastOfBatch[play] = f
					}
				}
			}
			for _, play := range p.Plays {
				if f, left := lastOfBatch[play]; !checkReturnToBalancer(p, play) && left {
					p.Report(f)
				}
			}
		},
	})
}

const healthWaitHelp = "wait for it with `wait_for`, or with a health check under `until`"

func leftForNextBatch(p *Pass, starting *state.Fact) (Finding, bool) {
	start, what := starting.Since, serviceOf(starting.Since)
	declared, doubts := p.isFor(start.Step, intent.Reset|intent.Bootstrap)
	doubts |= starting.DoubtsAt(nextPlay(p, start.Step.Play))
	doubts |= doubt.If(isOptIn(start.Step), doubt.MayNotRun)
	if isClusterNode(p, start) {
		doubts &^= doubt.MayBeReady // a host that answers ssh again is not healthy for that
	} else {
		doubts |= doubt.If(!p.HasUsers(start) || !isRolledFor(p, start), doubt.MayNotMatter) | doubt.If(mostHostsOf(p, start.Step.Play) == 1, doubt.NotACluster)
	}
	return Finding{
		Pos: start.Step.Pos, Hosts: p.Describe(start), Doubts: doubts | doubt.If(passesGateFirst(p, start), doubt.UnseenCure),
		Message: "the rolling play moves on to the next hosts without waiting for " + what + " to be ready",
		Trace:   append(playStory(p, start.Step, "this play goes batch by batch"), at(start.Step, "%s comes back up, and nothing checks it", what)),
		Help:    "after this task, " + healthWaitHelp,
	}, !declared
}

// isRolledFor reports whether a play's batches are there to keep the service of a start available.
func isRolledFor(p *Pass, start *Event) bool {
	if down := p.At(state.Down, start.Service, start); down != nil && down.Since.Step.Play != start.Step.Play {
		return false // it is down everywhere already
	}
	known := start.Product()
	if start.Kind == effect.Reboot || known != nil && known.Quorum {
		return true
	}
	// A play that sets hosts up has batches for many reasons, and restarts a service only now and then.
	play := start.Step.Play
	if p.SetsUpHosts(play) && !p.isUpgrade(start.Step) {
		return false
	}
	if known != nil {
		return known.Tier || known.Data != "" && known.Clustered != ""
	}
	// Of a service that is not known, only the project can say that others count on it. Its unit may also wait by itself.
	isItsPlay := effect.IsNamedAfter(play.Pattern+" "+play.Name, effect.Stems(start.Service)[0]) || start.Step.Role == nil ||
		effect.IsNamedAfter(play.Pattern, start.Step.Role.Name)
	return isItsPlay && isOfCluster(p, start)
}

// isClusterNode reports whether an event brings back a host that a cluster has yet to accept.
func isClusterNode(p *Pass, e *Event) bool {
	if e.Kind != effect.Reboot && e.Product() != product.OfService("kubelet") {
		return false
	}
	c, votes := p.QuorumAt(e)
	drain := last(before(inPlay(p.Of(effect.Drain), e.Step.Play), e), inRunOf(e))
	// A node that puts itself back has shown that it works.
	return votes && c.Doubts == doubt.None || drain != nil && (drain.Delegate != "" || drain.Local || e.Kind != effect.Reboot)
}

// passesGateFirst reports whether a batch waits at a quorum's gate before a restart, and so for the batch before it.
func passesGateFirst(p *Pass, restart *Event) bool {
	return anyOf(before(inPlay(p.Of(effect.Wait), restart.Step.Play), restart), func(e *Event) bool { return e.Gated && state.IsWait(e) && inOneRun(e, restart) })
}

// checkNextTurn looks at a restart that goes from member to member within one batch.
func checkNextTurn(p *Pass, starting *state.Fact) {
	restart, step := starting.Since, starting.Since.Step
	if !p.isOfQuorum(restart) || isOneByOne(step.Play) || step.Retries {
		return
	}
	inTurn := func(e *Event) bool { return e.Step == step }
	help := "loop over an include that restarts one member and waits for it; or use `serial: 1` and wait after this task"
	switch {
	case restart.Kind == effect.Restart && (step.Throttle != "" || step.Looped && restart.Delegate != ""):
	case step.Via != nil && entity.IsEachInTurn(step.Guard):
		inTurn, help = func(e *Event) bool { return isIncludedBy(e.Step, step.Via.Pos) }, "after this task, in the same include, "+healthWaitHelp
	default:
		return
	}
	if !anyOf(starting.Turns, func(t state.Turn) bool { return inTurn(t.Event) && t.Kind != effect.Restart && !t.Stops() }) {
		p.Report(Finding{
			Pos: step.Pos, Hosts: p.Describe(restart), Doubts: starting.Doubts | doubt.If(!restart.Product().IsSlow(), doubt.MayBeReady),
			Message: "the next member of " + serviceOf(restart) + " goes down before this one is ready again",
			Trace:   append(playStory(p, step, "in this play"), at(step, "restarts one member after the other, with no wait between them")),
			Help:    help,
		})
	}
}

// nextPlay returns the first event after a play that has some, or nil.
func nextPlay(p *Pass, play *simulate.Play) *Event {
	own := inPlay(p.Events, play)
	return first(after(p.Events, own[len(own)-1]), func(*Event) bool { return true })
}
