package rules

import (
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/state"
	"slices"
)

// precaution is a step that a later one counts on.
type precaution struct {
	is            func(*Event) bool
	isNeededBy    func(e, later *Event) bool
	message, help string
}

var precautions = []precaution{
	{
		func(e *Event) bool { return e.Kind == effect.Drain },
		func(_, later *Event) bool { return isKind(later, effect.Leave, effect.Reboot, effect.Reset) },
		"a failure of this drain is ignored, so the node is taken away with its workloads still on it",
		"let it fail, after some `retries`; if the node may be dead, skip the drain only then",
	},
	{
		func(e *Event) bool { return e.Kind == effect.Bootstrap },
		func(e, later *Event) bool { // with no `creates`, it is ignored for the sake of a second run
			return later.Service == e.Service && (later.Kind == effect.Join || later.Kind == effect.Use && e.IfAbsent)
		},
		"a failure to make the cluster is ignored, so the run goes on with one that is not there",
		"let it fail, and skip it on later runs with `creates`",
	},
	{
		func(e *Event) bool { return e.Kind == effect.Backup && e.Service != "" },
		func(e, later *Event) bool { return later.ChangesData() && later.Product() == e.Product() },
		"a failure of this backup is ignored, so the data is changed with no way back",
		"let it fail; if there may be nothing to save, skip the backup only then",
	},
}

// checkIgnoredFailures finds a precaution whose failure is thrown away, and a step that counts on it.
func checkIgnoredFailures(p *Pass) {
	for _, e := range p.Of(effect.Drain, effect.Bootstrap, effect.Backup) {
		i := slices.IndexFunc(precautions, func(c precaution) bool { return c.is(e) })
		if i < 0 || !failsUnnoticed(p, e) {
			continue
		}
		next := first(after(p.Events, e), func(later *Event) bool { return precautions[i].isNeededBy(e, later) && inOneRun(e, later) })
		if next != nil {
			p.Report(Finding{
				Pos: e.Step.Pos, Hosts: e.Step.Play.Pattern, Cause: "ignored", Message: precautions[i].message, Help: precautions[i].help,
				Trace: []Note{at(e.Step, "%s, whatever comes of it", e.Effect), at(next.Step, "%s", next.Effect)},
			})
		}
	}
}

// failsUnnoticed reports whether the failure of an event neither stops its host nor is looked at. Retries that run out fail despite `failed_when`.
func failsUnnoticed(p *Pass, e *Event) bool {
	return !isFatal(e) && (!e.Step.Retries || e.Step.IgnoresErrors || e.Forgiven) && !isReadBy(p, e.Step, func(reader *Step) bool { return !reader.OnlyPrints() })
}

// checkIgnoredWaits finds a rolling play whose only check of a restarted service cannot stop it.
func checkIgnoredWaits(p *Pass) {
	for _, starting := range p.Facts(state.Starting) {
		restart, wait := starting.Since, starting.End
		play := restart.Step.Play
		if !play.Rolls() || !starting.EndsIn(play) || !checksHealth(wait) || !starting.Interrupts() || !failsUnnoticed(p, wait) ||
			anyOf(after(inPlay(p.Checks(), play), wait), isFatal) {
			continue
		}
		p.Report(Finding{
			Pos: wait.Step.Pos, Hosts: play.Pattern, Cause: "ignored",
			Message: "a failure of this check is ignored, so the roll goes on while " + serviceOf(restart) + " is down",
			Trace:   []Note{playsOn(wait.Step), at(restart.Step, "%s", restart.Effect), at(wait.Step, "waits, whatever comes of it")},
			Help:    "let it fail, which stops the roll at the first host that does not come back",
			Doubts:  doubt.If(!isOfCluster(p, restart), doubt.NotACluster),
		})
	}
}

// checkTurnsInLoop finds members that take turns in a loop, where one that fails does not stop the next.
func checkTurnsInLoop(p *Pass) {
	for _, e := range p.Of(effect.Stop, effect.Restart, effect.Reboot) {
		step, via := e.Step, e.Step.Via
		for via != nil && (via.Step == nil || !via.Step.Looped) {
			via = via.Parent
		}
		stopsAll := step.AnyErrorsFatal || step.Play.MaxFailPercentage != ""
		if via == nil || stopsAll || step.Play.Rolls() || !happensNormally(e) {
			continue
		}
		takesTurns := p.OneHost(e.When) && (p.Inventory != nil && !p.OneHost(via.Step.When) || p.Inventory == nil && entity.IsEachInTurn(e.When))
		if takesTurns && p.isOfQuorum(e) {
			p.Report(Finding{
				Pos: via.Pos, Hosts: step.Play.Pattern, Doubts: p.playDoubt(),
				Message: "a member that fails in its turn only drops out, and the loop goes on to take down the next",
				Trace:   []Note{playsOn(step), at(step, "%s", e.Effect)},
				Help:    "add `any_errors_fatal: true` to the play",
			})
		}
	}
}
