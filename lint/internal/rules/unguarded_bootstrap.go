package rules

import (
	"fmt"
	"path"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "unguarded-bootstrap",
		Summary:  "A command that makes or resets a cluster, such as `kubeadm init` or `initdb`, runs on every run.",
		Protects: Order,
		Severity: Error,
		Check:    checkBootstraps,
	})
}

func checkBootstraps(p *Pass) {
	for _, e := range p.Of(effect.Bootstrap, effect.Reset) {
		if looksFirst(e) || e.Step.OnFailure() || isOptIn(e.Step) || e.Kind == effect.Bootstrap && expectsFailure(e) {
			continue
		}
		// A reset that nothing is built on afterwards is what its playbook is for, as is making a cluster anew from a backup.
		rebuilt := anyOf(after(p.Of(effect.Bootstrap, effect.Join), e), inRunOf(e))
		cleared := last(before(p.Of(effect.Reset, effect.Wipe, effect.Remove, effect.Restore), e), func(other *Event) bool {
			return (other.Kind == effect.Reset || other.ChangesData()) && other.Meets(e)
		})
		declared, doubts := p.isFor(e.Step, intent.Reset|intent.Restore|intent.Upgrade|intent.ScaleUp)
		isRemade := e.Kind == effect.Bootstrap && cleared != nil
		if declared || e.Kind == effect.Reset && !rebuilt || isRemade && !wipesOnEveryRun(cleared) {
			continue
		}
		harm := "a second run fails here, or makes a new cluster beside the old one"
		if e.Kind == effect.Reset {
			harm = "a second run destroys what the first one built"
			doubts = doubt.If(effect.HasAnyWord(path.Base(p.Path)+" "+e.Step.Play.Name, "reset rebuild recreate reinstall recover restore"), doubt.Planned)
		}
		if isRemade {
			harm, doubts = "a second run wipes the data and starts afresh", doubts|doubt.Deliberate
		}
		p.Report(Finding{
			Pos: e.Step.Pos, Hosts: p.Describe(e), Cause: e.Service, Doubts: doubts | bootstrapDoubts(p, e),
			Message: fmt.Sprintf("this %s by %s runs on every run: %s", e.Kind, e.Tool, harm),
			Trace:   append(playStory(p, e.Step, "in this play"), at(e.Step, "nothing checks whether an earlier run has done it")),
			Help:    "give the task `creates:` with a file that the first run leaves, or make it depend on a probe",
		})
	}
}

// wipesOnEveryRun leaves out a reset, which is reported itself, and a restore.
func wipesOnEveryRun(e *Event) bool {
	return isKind(e, effect.Wipe, effect.Remove) && !looksFirst(e) && !isOptIn(e.Step)
}

// expectsFailure recognises a task that leaves it to the command to refuse a second run.
func expectsFailure(e *Event) bool {
	return e.Forgiven || !canStop(e.Step) || len(e.Step.FailedWhen) > 0 || isRescued(e.Step)
}

func bootstrapDoubts(p *Pass, e *Event) doubt.Set {
	step := e.Step
	hasOtherCondition := false
	for atom := range simulate.WhateverHost(entity.ForChosenHost(step.Guard)).Literals() {
		q, asks := simulate.Asks(atom)
		hasOtherCondition = hasOtherCondition || !asks || !q.AboutPlatform()
	}
	followsCheck := anyOf(before(p.Of(effect.Assert), e), func(check *Event) bool {
		return check.Step.Pos.Path == step.Pos.Path && simulate.AsksTheHost(check.Step.Aborts)
	})
	return doubt.If(e.Conditional, doubt.MayNotRun) | doubt.If(hasOtherCondition || followsCheck, doubt.PartialCure)
}
