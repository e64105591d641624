package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

func init() {
	register(&Rule{
		Name:     "missing-barrier",
		Summary:  "Steps that depend on other hosts run with nothing to keep the hosts in step.",
		Protects: Clusters,
		Severity: Error,
		Check:    checkBarriers,
	})
}

func checkBarriers(p *Pass) {
	var previous stagedPlay
	for _, play := range p.Plays {
		if p.OneHost(play.Hosts) && play.Lockstep() && p.Inventory == nil {
			continue
		}
		var staged stagedPlay
		if len(inPlay(p.Of(effect.Barrier), play)) == 0 {
			staged = stagesOf(play)
		}
		if !play.Lockstep() && !isOneByOne(play) && !checkFreeDependency(p, play) && staged.first != nil {
			p.Report(Finding{
				Pos: play.Pos, Hosts: play.Pattern, Doubts: doubt.If(!staged.passed, doubt.GuessedLink),
				Message: fmt.Sprintf("under `strategy: %s` a host starts step %d while others are still at step %d", play.Strategy, staged.to, staged.from),
				Trace:   staged.notes(),
				Help:    "drop the strategy, or end each step with step_barrier",
			})
		}
		if staged.first == nil {
			continue
		}
		if previous.first != nil && staged.from < previous.to && play.Pattern != previous.first.Play.Pattern {
			ahead := previous.first.Play.Pattern
			p.Report(Finding{
				Pos: previous.first.Play.Pos, Hosts: ahead, Doubts: doubt.If(!staged.countsWith(previous), doubt.GuessedLink),
				Message: fmt.Sprintf("%s runs through to step %d before %s has begun step %d", ahead, previous.to, play.Pattern, staged.from),
				Trace:   append(previous.notes(), staged.notes()[0]),
				Help:    "loop over the steps in one play for all groups, as the runbook stepped_upgrade does; between separate runs, use step_barrier",
			})
			continue // one finding for the whole row of plays
		}
		previous = staged
	}
}

// stagedPlay is a play that goes through numbered steps.
type stagedPlay struct {
	first, last *Step
	from, to    int
	// passed says that the numbers are values of a variable, not only words in names.
	passed bool
}

// countsWith reports whether two plays surely number the steps of one procedure:
// by a variable, or by the names of files that lie side by side.
func (s stagedPlay) countsWith(other stagedPlay) bool {
	_, inFile := stageIn(path.Base(s.first.Pos.Path))
	_, otherInFile := stageIn(path.Base(other.first.Pos.Path))
	return s.passed && other.passed || inFile && otherInFile && path.Dir(s.first.Pos.Path) == path.Dir(other.first.Pos.Path)
}

func (s stagedPlay) notes() []Note {
	return []Note{at(s.first, "step %d on %s", s.from, s.first.Play.Pattern), at(s.last, "step %d on %s", s.to, s.last.Play.Pattern)}
}

// stagesOf is empty for a play with fewer than two numbered steps.
func stagesOf(play *simulate.Play) (s stagedPlay) {
	for _, step := range play.Steps {
		n, passed, ok := stageNumber(step)
		if !ok {
			continue
		}
		if s.first == nil {
			s.first, s.from, s.to, s.passed = step, n, n, passed
		}
		if n > s.to {
			s.last, s.to = step, n
		}
	}
	if s.last == nil {
		return stagedPlay{}
	}
	return s
}

func stageNumber(step *Step) (n int, passed, ok bool) {
	if len(step.Events) == 0 && !strings.Contains(step.Name, "tep") && step.Via == nil {
		return 0, false, false
	}
	for via := step.Via; via != nil; via = via.Parent {
		if via.Stage != "" {
			n, err := strconv.Atoi(via.Stage)
			return n, true, err == nil
		}
	}
	if n, ok = stageIn(step.Name); !ok {
		n, ok = stageIn(path.Base(step.Pos.Path))
	}
	return n, false, ok
}

// stageIn reads the number after the word "step".
func stageIn(text string) (n int, ok bool) {
	i := strings.Index(text, "tep")
	if i <= 0 || text[i-1]|0x20 != 's' {
		return 0, false
	}
	rest := strings.TrimLeft(text[i+3:], " _-")
	n, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return n, err == nil
}

// checkFreeDependency reports a step that needs what only other hosts have done before it.
func checkFreeDependency(p *Pass, play *simulate.Play) (reported bool) {
	var provided []*Event
	for _, e := range inPlay(p.Events, play) {
		if e.Kind == effect.Barrier && e.Awaited || state.IsWait(e) && (e.Remote || e.Delegate != "" || e.Kind == effect.Opaque) {
			provided = provided[:0]
		}
		if !e.Changes() && !e.Remote || e.Step.OnFailure() || e.Step.Handler != nil || e.Step.RunOnce {
			continue
		}
		hosts := simulate.HostsOf(e.When)
		for _, earlier := range slices.Backward(provided) {
			firm := needsWorkOf(p, e, earlier)
			mayNeedIt := firm || (e.Kind == effect.Opaque || e.Remote) && earlier.Starts()
			if !mayNeedIt || logic.Implies(hosts, simulate.HostsOf(earlier.When)) || !inOneRun(e, earlier) {
				continue
			}
			p.Report(Finding{
				Pos: e.Step.Pos, Hosts: play.Pattern, Doubts: doubt.If(!firm, doubt.GuessedLink),
				Message: "under `strategy: " + play.Strategy + "` this can run before other hosts have done the earlier step that it needs",
				Trace: []Note{
					{Pos: play.Pos, Text: "each host goes at its own pace"},
					at(earlier.Step, "only some hosts do this: %s", earlier.String()), at(e.Step, "others do not wait for them"),
				},
				Help: "drop the strategy, split the play between the two steps, or put step_barrier between them",
			})
			reported, provided = true, provided[:0]
			break
		}
		if e.Changes() && !logic.Implies(simulate.HostsOf(play.Hosts), hosts) {
			provided = append(provided, e)
		}
	}
	return reported
}

// needsWorkOf reports whether there is evidence that an event depends on an earlier one.
func needsWorkOf(p *Pass, e, earlier *Event) bool {
	server := earlier.Product()
	makesReady := earlier.Starts() || isKind(earlier, effect.Bootstrap, effect.Migrate, effect.Use)
	switch {
	case makesReady && (e.Remote && server.Answers(e.Product()) || e.Starts() && e.Product().Uses(server)):
		return true
	case p.OneHost(earlier.When) && p.Inventory == nil || earlier.Kind == effect.Migrate:
		// The first host prepares, and the rest follow.
		return (makesReady || earlier.Kind == effect.Opaque) && (e.Starts() || e.Kind == effect.Opaque || e.Kind == effect.Join)
	}
	// A database is restarted, and something that is not known is run against it.
	return makesReady && server != nil && server.Data != "" && (e.Kind == effect.Opaque || e.Starts() && e.Product() == nil)
}
