package rules

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "quorum-outage",
	Summary:  "A majority of a quorum service, such as etcd or ZooKeeper, goes down at once.",
	Severity: Error,
	Check:    checkQuorumOutages,
})

func checkQuorumOutages(p *Pass) {
	for _, e := range p.Of(effect.Stop, effect.Restart, effect.Reboot) {
		if !happensNormally(e) || e.IfAbsent {
			continue
		}
		q, ok := quorumAt(p, e)
		if !ok || p.Intent.At(e.Step).Has(intent.Bootstrap|intent.Restore|intent.Reset) || takesTurns(p, e) || isPlannedOutage(p, e) {
			continue
		}
		howMany := "every member"
		spares := sparesOneHost(e.On)
		if down, members, known := q.downAtOnce(p, e); known {
			if limit, err := strconv.Atoi(e.Step.Throttle); err == nil && limit > 0 && !e.Stops() {
				down = min(down, limit)
			}
			if down < 2 || members-down > members/2 {
				continue
			}
			howMany, spares = fmt.Sprintf("%d of %d members", down, members), down < members
		} else if batch := batchOfThree(e.Step.Play.Serial); e.Delegate == "" && batch < 2 || e.Step.Throttle == "1" && !e.Stops() {
			continue
		} else if spares {
			howMany = "all members but one"
		} else if isRolling(e.Step.Play) && e.Delegate == "" {
			howMany = "a majority of three members"
		}
		reportQuorumOutage(p, e, q, howMany, spares)
	}
}

// takesTurns reports whether an event may come to one member after the other.
func takesTurns(p *Pass, e *Event) bool {
	step, serial := e.Step, e.Step.Play.Serial
	if e.Delegate != "" {
		return !step.Looped || !e.Stops() || p.Inventory == nil && p.OneHost(e.On)
	}
	_, err := strconv.Atoi(step.Throttle)
	switch {
	case step.RunOnce, step.Throttle != "" && err != nil && !e.Stops(), serial.Variable && isRolling(step.Play):
		return true
	case p.OneHost(e.On):
		return !step.Looped || !e.Stops()
	}
	return picksSomeHosts(step.Guard) || picksSomeHosts(step.Play.Hosts) || hasSerialTwin(p, step)
}

// hasSerialTwin recognises hosts that group_by has sorted into two plays: a
// parallel one for those that are not running yet, and a serial one for the rest.
func hasSerialTwin(p *Pass, step *Step) bool {
	play := step.Play
	if p.Created[play.Pattern] == nil {
		return false
	}
	return slices.ContainsFunc(p.Plays[max(0, play.Index-2):min(len(p.Plays), play.Index+3)], func(twin *simulate.Play) bool {
		return twin.Pattern != play.Pattern && isRolling(twin) && slices.ContainsFunc(twin.Steps, func(s *Step) bool { return s.Pos == step.Pos })
	})
}

// isPlannedOutage reports whether the cluster is being made, remade or shut down.
func isPlannedOutage(p *Pass, e *Event) bool {
	if e.Kind == effect.Reboot {
		return false
	}
	related := p.About(e.Service)
	if e.Kind == effect.Restart {
		// It only brings back what was down already.
		previous := last(before(related, e), func(other *Event) bool {
			return (other.Starts() || other.Stops()) && other.Step != e.Step && together(other, e)
		})
		return previous != nil && previous.Stops() && logic.Implies(e.On, previous.On)
	}
	start := first(after(related, e), func(other *Event) bool { return other.Starts() && !other.Step.OnFailure() && together(other, e) })
	if start == nil {
		return true
	}
	return slices.ContainsFunc(between(p.Of(effect.Restore, effect.Bootstrap, effect.Reset, effect.Wipe), e, start), func(other *Event) bool {
		return e.Product().Answers(other.Product()) && inOneRun(other, e)
	})
}

func reportQuorumOutage(p *Pass, e *Event, q quorumService, howMany string, spares bool) {
	step, serial := e.Step, e.Step.Play.Serial
	verb := map[effect.Kind]string{effect.Stop: "stops", effect.Restart: "restarts", effect.Reboot: "reboots"}[e.Kind]
	f := Finding{
		Pos: step.Pos, Hosts: p.Describe(e), Cause: q.name,
		// A role on its own may be meant for a serial play, and a play whose
		// serial is a variable leaves the choice to its user.
		Weak:    e.Delegate == "" && (p.Standalone || serial.Variable && !spares) || e.Conditional,
		Message: fmt.Sprintf("this %s %s of %s at once, so the cluster is out of service", verb, howMany, q.name),
		Help:    "add `serial: 1` to the play, and wait for each member to be healthy",
	}
	switch {
	case e.Delegate != "":
		f.Trace = playStory(p, step, "in this play")
		f.Help = "loop over an include that stops, changes and starts one member; or use a play on the members with `serial: 1`"
	case isRolling(step.Play):
		f.Trace = playStory(p, step, "a batch of this play is too large")
		f.Weak = f.Weak || p.Inventory == nil && serial.Sizes[0] != "2" && len(serial.Sizes) > 1
	default:
		f.Trace = playStory(p, step, "this play takes all its hosts at once")
		if !e.Stops() {
			f.Help += "; or, if the task returns only once the member is ready, add `throttle: 1` to it"
		}
	}
	if step.Throttle != "" && e.Stops() {
		f.Help += "; `throttle` finishes this task on every host before the next task starts one"
	}
	f.Trace = append(f.Trace, at(step, "%s %s", verb, howMany))
	p.Report(f)
}
