package simulate

import (
	"iter"

	"github.com/interlock/interlock/lint/internal/logic"
)

// Run is a step in one batch.
type Run struct {
	Step *Step
	// Batch counts from 0 in each play.
	Batch int
	// Hosts may run the step. Without an inventory it holds the play's pattern.
	Hosts []string
	// Certain says that they all do, unless something fails unforeseen.
	Certain bool
}

// Runs yields the steps in the order of a real run: each play batch by batch.
func (t *Timeline) Runs() iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for _, play := range t.Plays {
			if t.Inventory == nil && !symbolicRuns(play, yield) || !batchRuns(play, yield) {
				return
			}
		}
	}
}

func symbolicRuns(play *Play, yield func(Run) bool) bool {
	for _, step := range play.Steps {
		certain := step.doubt.Empty() && logic.Implies(play.Hosts, step.When)
		if !yield(Run{Step: step, Hosts: []string{Unmarked(play.Pattern)}, Certain: certain}) {
			return false
		}
	}
	return true
}

func batchRuns(play *Play, yield func(Run) bool) bool {
	possible, certain := make([]logic.HostSet, len(play.Steps)), make([]logic.HostSet, len(play.Steps))
	for i, step := range play.Steps {
		possible[i], certain[i] = step.When.PossibleHosts(), step.When.CertainHosts().Without(step.doubt)
	}
	for number, batch := range play.Batches {
		for i, step := range play.Steps {
			run := Run{Step: step, Batch: number, Certain: number == 0 || !play.mayStopEarly}
			for _, host := range batch {
				if possible[i].Has(host.Index) {
					run.Hosts = append(run.Hosts, host.Name)
					run.Certain = run.Certain && certain[i].Has(host.Index)
				}
			}
			if run.Hosts != nil && !yield(run) {
				return false
			}
		}
	}
	return true
}
