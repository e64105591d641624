package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "fixed-sleep",
		Summary:  "A pause stands in for waiting until something has stopped or started.",
		Protects: Clusters,
		Severity: Warning,
		Check:    checkFixedSleeps,
	})
}

func checkFixedSleeps(p *Pass) {
	for _, sleep := range p.Of(effect.Sleep) {
		cause := sleptOn(p, sleep)
		if cause == nil || sleep.Name == "0s" || sleep.Step.Retries || sleep.Step.OnFailure() {
			continue
		}
		if sleep.Hasty && cause.Step != sleep.Step {
			continue // the run does not wait for it
		}
		check := checkAfter(p, sleep, cause)
		if check != nil && check.Step.Play == sleep.Step.Play && (state.IsWait(check) || check.Gone) {
			continue
		}
		subject, help, doubts := awaitedBy(p, sleep, cause)
		isTunable := sleep.Name != "" && len(sleep.Content().Variables) > 0 // one that names no time takes its default
		f := Finding{
			Pos: sleep.Step.Pos, Hosts: p.Describe(cause),
			Doubts: doubts | doubt.If(sleep.Conditional, doubt.MayNotRun) |
				doubt.If(isTunable, doubt.Deliberate) |
				doubt.If(check != nil, doubt.UnseenCure),
			Message: "a fixed pause stands in for checking that " + subject,
			Trace:   []Note{at(cause.Step, "%s", cause.String()), at(sleep.Step, "goes on after the pause, whatever has happened")},
			Help:    help,
		}
		if sleep.Step.Play.Rolls() {
			f.Trace = append(playStory(p, sleep.Step, "this play goes batch by batch"), f.Trace...)
		}
		p.Report(f)
	}
}

// awaitedBy words what a sleep stands in for and how to wait for that, with the doubts that it needs waiting for.
func awaitedBy(p *Pass, sleep, cause *Event) (subject, help string, doubts doubt.Set) {
	name, known, starting := serviceOf(cause), cause.Product(), p.Begun(state.Starting, cause)
	switch {
	case isKind(cause, effect.Use, effect.Opaque):
		return "the task before it has taken effect", "poll for the outcome with a task under `until`", doubt.GuessedLink
	case cause.Runtime == effect.StaticPod:
		return name + " has followed its manifest", "use kube_manifest_gate, which returns once the pod has stopped or is healthy", doubt.None
	case cause.Stops():
		doubts = doubt.If(!cause.Hasty, doubt.MayBeReady) // a service manager's stop waits
		return name + " has stopped", "wait for its port or process to go, as `wait_for` does with `state: stopped`", doubts
	case starting == nil:
		return name + " is ready", healthWaitHelp, doubt.MayBeReady
	case cause.Kind == effect.Reboot:
		return name + " is ready", "use the `reboot` module, or `wait_for_connection`", starting.Doubts
	}
	isNeeded := sleep.Step.Play.Rolls() || known.IsSlow() || len(p.Uses(cause.Service, sleep, nil)) > 0
	return name + " is ready", healthWaitHelp, starting.Doubts | doubt.If(!isNeeded, doubt.MayNotMatter)
}

// sleptOn returns what a sleep waits for: the stop, start or request straight before it, or nil.
func sleptOn(p *Pass, sleep *Event) *Event {
	role := sleep.Step.Role
	for _, e := range slices.Backward(before(inPlay(p.Events, sleep.Step.Play), sleep)) {
		switch {
		case !inOneRun(e, sleep), e.Step.OnFailure():
		case state.IsWait(e), e.Kind == effect.Wait:
			return nil
		case !e.Changes(), isKind(e, effect.Enable, effect.Disable, effect.DaemonReload):
		case e.Step.Handler == nil && e.Step.Role != nil && role != nil && e.Step.Role != role && e.Step.Role.Parent != role:
			return nil // one role does not wait for another's work
		case e.Starts(), e.Stops(), e.Kind == effect.Reboot, e.Runtime == effect.StaticPod, e.Kind == effect.Use, e.Kind == effect.Opaque:
			return e
		default:
			return nil
		}
	}
	return nil
}

// checkAfter returns the wait or health check that a sleep is only the delay
// before, or nil if something counts on the outcome first.
func checkAfter(p *Pass, sleep, cause *Event) *Event {
	play := sleep.Step.Play
	check := first(after(p.Checks(), sleep), func(e *Event) bool { return e.Kind != effect.Sleep && !e.Step.OnFailure() && inOneRun(e, sleep) })
	if gone := first(after(inPlay(p.Of(effect.Wait), play), sleep), func(e *Event) bool { return e.Gone }); cause.Stops() && gone != nil {
		check = gone
	}
	countsOnIt := func(e *Event) bool {
		acts := e.Changes() && !isKind(e, effect.Opaque, effect.Configure) && !e.Starts() && !e.Step.OnFailure() && inOneRun(e, sleep)
		return acts && (e.Step.Play != play || !cause.Starts() || e.Remote || e.Stops())
	}
	if check == nil || check.Step.Play != play && play.Rolls() || anyOf(between(p.Events, sleep, check), countsOnIt) {
		return nil
	}
	return check
}
