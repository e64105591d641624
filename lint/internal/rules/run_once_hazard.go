package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "run-once-hazard",
		Summary:  "A change under run_once runs more often, less often or on fewer hosts than meant.",
		Protects: Clusters,
		Severity: Error,
		Check: func(p *Pass) {
			checkFirstHostConditions(p)
			checkOneLooksForAll(p)
			for _, step := range p.Steps {
				if change := changeRunOnce(p, step); change != nil {
					checkRunsAgain(p, change)
					checkOthersNeedIt(p, change)
					checkFirstHostDecides(p, change)
				}
			}
		},
	})
}

// changeRunOnce returns what a step changes under run_once in a play of several hosts, or nil.
func changeRunOnce(p *Pass, step *Step) *Event {
	if !step.RunOnce || step.DryRun || step.Changed == logic.False || p.OneHost(step.Play.Hosts) {
		return nil
	}
	return first(step.Events, (*Event).Changes)
}

func onceFinding(change *Event, doubts doubt.Set, message, help string) Finding {
	step := change.Step
	return Finding{
		Pos: step.RunOncePos, Hosts: step.Play.Pattern, Doubts: doubts, Message: message, Help: help,
		Trace: []Note{playsOn(step), at(step, "%s", change.Effect)},
	}
}

// checkRunsAgain finds a change that does its work again for each batch, or for each host.
func checkRunsAgain(p *Pass, change *Event) {
	step, play := change.Step, change.Step.Play
	inBatches := len(play.Batches) > 1 || play.Batches == nil && len(play.Serial.Sizes) > 0
	redoes := change.ChangesData() || isKind(change, effect.Opaque, effect.Bootstrap, effect.Backup, effect.Use)
	if play.Lockstep() && !inBatches || !redoes || step.Changed != logic.True || change.IfAbsent || change.Guarded || step.Handler != nil ||
		len(simulate.FieldsIn(step.Guard)) > 0 || picksHosts(step) || !step.SameForAllHosts() {
		return
	}
	if slices.Contains(step.Mentions(), "ansible_play_batch") && play.Lockstep() {
		return // it is about its batch, or picks one
	}
	message := "this change runs once for each batch, not once in all"
	if !play.Lockstep() {
		message = "`run_once` has no effect under strategy " + play.Strategy + ", so every host makes this change"
	}
	// A command whose result is kept may only be a read. One that is run elsewhere may be meant to go with each batch.
	mayGoWithBatch := play.Lockstep() && (change.Local || step.Delegates()) && isKind(change, effect.Opaque, effect.Use) && step.Shares().What == ""
	doubts := doubt.If(change.Kind == effect.Opaque && step.Register != "" || mayGoWithBatch, doubt.MayNotMatter) |
		doubt.If(play.Serial.Variable && play.Batches == nil || isOptIn(step), doubt.MayNotRun)
	var cause any = step
	if doubts != doubt.None {
		cause = play
	}
	const help = "use `when: inventory_hostname == ansible_play_hosts_all[0]`, or move it to a play of its own"
	p.ReportOnce(cause, onceFinding(change, doubts, message, help))
}

// checkFirstHostDecides finds a change for all hosts that hangs on the first one's own result or name.
func checkFirstHostDecides(p *Pass, change *Event) {
	step := change.Step
	isForNamedHost := change.Delegate != "" && (change.RewritesFile() || change.Kind >= effect.Cordon && change.Kind <= effect.Leave)
	for _, use := range step.Uses() {
		if isForNamedHost && use.Name == "inventory_hostname" && use.Part == simulate.InOption && !step.SameForAllHosts() {
			p.Report(onceFinding(change, doubt.Deliberate, "this change names its host, and `run_once` makes it for the first one only",
				"drop `run_once`, and add `throttle: 1` if the hosts must take turns"))
		}
		reaching, _ := flowOf(p).Reaching(use)
		if use.Part != simulate.InWhen || len(reaching) == 0 || !reaching[0].IsResult() {
			continue
		}
		asked := reaching[0].Step
		if asked.RunOnce || !anyOf(asked.Events, func(e *Event) bool { return e.Delegate == "" && !e.Local && !e.Remote }) {
			continue
		}
		// What the controller fetches once is for the hosts that go on under the same condition.
		forOthers := change.Local && change.Kind == effect.Write && anyOf(reaching[0].Readers, func(other *Step) bool {
			return other.Index > step.Index && !other.RunOnce && anyOf(other.Events, func(e *Event) bool { return e.Kind == effect.Write && !e.Local })
		})
		f := onceFinding(change, doubt.If(!forOthers, doubt.MayNotMatter),
			"`run_once` goes by the first host's "+use.Name+", so the change is skipped when only another host needs it",
			"put the condition on an `include_tasks`, so that it runs for the first host that needs it, or test the results of all hosts")
		f.Trace = slices.Insert(f.Trace, 1, at(asked, "each host has its own result"))
		p.ReportOnce(asked, f)
		return
	}
}
