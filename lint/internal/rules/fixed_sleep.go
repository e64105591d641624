package rules

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

var _ = register(&Rule{
	Name:     "fixed-sleep",
	Summary:  "A pause stands in for waiting until something has stopped or started.",
	Severity: Warning,
	Check:    checkFixedSleeps,
})

func checkFixedSleeps(p *Pass) {
	for _, sleep := range p.Of(effect.Sleep) {
		cause := sleptOn(p, sleep)
		if cause == nil || sleep.Step.Retries || isFollowedByWait(p, sleep) {
			continue
		}
		what, state, help := cmp.Or(cause.Service, "the host"), "is ready", healthWaitHelp
		switch {
		case cause.Runtime == effect.StaticPod:
			state, help = "has followed its manifest", "use kube_manifest_gate, which returns once the pod has stopped or is healthy"
		case cause.Stops():
			state, help = "has stopped", "wait for its port or process to go, as `wait_for` does with `state: stopped`"
		case cause.Kind == effect.Reboot:
			help = "use the `reboot` module, or `wait_for_connection`"
		}
		f := Finding{
			Pos: sleep.Step.Pos, Hosts: p.Describe(cause),
			// A pause that users switch on is theirs to choose.
			Weak:    sleep.Conditional || cause.Awaited || !logic.Possible(simulate.ByDefault(sleep.Step.Guard), cause.When) && simulate.ByDefault(cause.Step.Guard) != logic.False,
			Message: "a fixed pause stands in for checking that " + what + " " + state,
			Trace:   []Note{at(cause.Step, "%s", cause.String()), at(sleep.Step, "goes on after the pause, whatever has happened")},
			Help:    help,
		}
		if isRolling(sleep.Step.Play) {
			f.Trace = append(playStory(p, sleep.Step, "this play goes batch by batch"), f.Trace...)
		}
		p.Report(f)
	}
}

// sleptOn returns the stop or start that comes straight before a sleep, or nil.
func sleptOn(p *Pass, sleep *Event) *Event {
	for _, e := range slices.Backward(before(inPlay(p.Events, sleep.Step.Play), sleep)) {
		switch {
		case !e.Changes() && !isReadinessWait(e) && e.Kind != effect.Wait, e.Kind == effect.Enable, e.Kind == effect.Disable, !inOneRun(e, sleep):
		case e.Starts(), e.Stops(), e.Kind == effect.Reboot, e.Runtime == effect.StaticPod && e.Changes():
			return e
		default:
			return nil
		}
	}
	return nil
}

// isFollowedByWait reports whether a sleep is only the delay before a real wait.
func isFollowedByWait(p *Pass, sleep *Event) bool {
	for _, e := range after(p.Events, sleep) {
		switch {
		case e.Step.Play != sleep.Step.Play && isRolling(sleep.Step.Play):
			return false
		case e.Step.OnFailure() || !inOneRun(e, sleep):
		case isReadinessWait(e) || e.Kind == effect.Wait || mayCheckUnseen(e):
			return true
		case e.Changes() && e.Kind != effect.Opaque && e.Kind != effect.Configure && !e.Starts():
			return false
		}
	}
	return false
}
