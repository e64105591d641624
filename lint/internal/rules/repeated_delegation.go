package rules

import (
	"path"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "repeated-delegation",
		Summary:  "Every host delegates the same change to the same target.",
		Protects: Clusters,
		Severity: Warning,
		Check: func(p *Pass) {
			for _, step := range p.Steps {
				if len(step.Events) > 0 && step.Events[0].Delegate != "" {
					checkDelegation(p, step)
				}
			}
		},
	})
}

func checkDelegation(p *Pass, step *Step) {
	doubts, many := byManyHosts(p, step)
	e := first(step.Events, func(e *Event) bool { return e.Delegate != "" && harmsWhenRepeated(e) })
	if !many || e == nil {
		return
	}
	f := Finding{
		Pos: step.Pos, Hosts: step.Play.Pattern,
		Message: "every host of the play has the same target make the same change, so it is made many times over",
		Trace:   []Note{playsOn(step), at(step, "%s, once for each of them", e.Effect)},
		Help:    "add `run_once: true`",
	}
	// Where each host goes through the data of a whole group, its options no longer matter.
	switch same := step.SameForAllHosts() || e.ChangesData() && step.Looped && len(simulate.Groups(e.On)) > 0; {
	case same:
		fillsController := e.Local && isKind(e, effect.Install, effect.Write)
		doubts |= doubt.If(comesToTheSame(e), doubt.MayNotMatter) | doubt.If(!fillsController, p.playDoubt())
	case e.RewritesFile() && step.SamePlace():
		f.Message = "every host of the play edits the same file on the same target at once, so some of the edits are lost"
		f.Help = "add `throttle: 1`, or make all the edits in one loop under `run_once`"
	case e.Local && (e.Tree || e.Fetches()) && !anyOf(step.Mentions(), entity.NamesHost) && !strings.Contains(e.Path, "hostname"):
		doubts |= doubt.PartialCure // hosts of one platform fetch the same file
	default:
		return
	}
	f.Doubts = doubts | delegationDoubts(e)
	p.Report(f)
}

func delegationDoubts(e *Event) doubt.Set {
	// A variable with no value may have another for each host.
	fileMayVary := effect.Unknown(path.Base(e.Path)) && !e.Tree
	targetMayVary := !e.Local && effect.Unknown(e.Delegate) && len(simulate.Groups(e.On)) == 0
	return doubt.If(e.Kind == effect.Write && (fileMayVary || targetMayVary), doubt.GuessedLink) |
		doubt.If(isOptIn(e.Step), doubt.MayNotRun) |
		doubt.If(e.Kind == effect.Restart && e.Step.Handler != nil, doubt.MayNotMatter)
}

// harmsWhenRepeated reports whether making a change again, or from several hosts at once, can go wrong.
func harmsWhenRepeated(e *Event) bool {
	atOnce := !goesHostByHost(e.Step)
	switch {
	case e.IfAbsent && !e.Tree || e.Guarded:
		return false
	case e.RewritesFile():
		return atOnce
	}
	switch e.Kind {
	case effect.Migrate, effect.Restore, effect.Wipe, effect.Bootstrap:
		return true
	case effect.Drain, effect.Join, effect.Leave:
		// Outside a loop, a node whose name is not known is the one that asks.
		return e.Step.Looped || !effect.Unknown(e.Name)
	case effect.Restart, effect.Reboot, effect.Stop:
		// Once for each batch is how a rolling play tells a balancer of its progress.
		return !e.Step.Play.Rolls()
	case effect.Install, effect.Write:
		// Hosts that do it at the same moment race for a lock, or unpack over each other.
		return atOnce && (e.Kind == effect.Install || e.Tree || e.Fetches())
	case effect.Use, effect.Opaque:
		return atOnce && !e.Step.Retries && (e.Step.Shares().What != "" || e.Step.Changed == logic.True && e.Step.Register == "")
	}
	return false
}

// comesToTheSame reports whether a change may only waste time when every host makes it alike.
func comesToTheSame(e *Event) bool {
	switch e.Kind {
	case effect.Use, effect.Opaque:
		thing := e.Step.Shares()
		mayOnlyEnsure := e.Kind == effect.Use && (!e.Step.IsCommand() || e.Step.Looped && effect.Unknown(e.Name+e.Path))
		return thing.What == "" || thing.Settles || mayOnlyEnsure
	case effect.Write:
		return !e.Tree || e.IfAbsent || e.Local
	case effect.Install:
		return e.Local
	}
	return e.Kind == effect.Stop || e.Kind == effect.Configure
}
