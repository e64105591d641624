package simulate

import (
	"fmt"

	"github.com/interlock/interlock/lint/internal/source"
)

// Past these limits the walk is refused with a problem.
const (
	// MaxIncludeDepth bounds imports, includes and role dependencies inside each other.
	MaxIncludeDepth = 100
	// MaxSteps bounds the tasks and loop items that one playbook's walk visits.
	MaxSteps = 200_000
	// stepsPerLoad is what a play, an imported playbook or a listed role counts as.
	stepsPerLoad = 10
)

// Past these limits a value becomes unknown, and the walk goes on.
const (
	// MaxLoopItems bounds a loop that is walked item by item.
	MaxLoopItems = 1000
	// maxRecursion is how often a file may include itself.
	maxRecursion = 8
	// maxHostsOneByOne bounds the hosts for which one expression is evaluated in turn.
	maxHostsOneByOne = 256
	// maxVariables bounds the variables that one task reads, through others too.
	maxVariables = 5000
	// maxAlternatives bounds the values that a variable or a task is followed with.
	maxAlternatives = 16
)

// spend counts one visit, and reports whether the walk may go on.
func (w *walker) spend(pos source.Pos) bool {
	if w.visits++; w.visits > MaxSteps && !w.stopped {
		w.refuse(pos, fmt.Sprintf("the playbook has more than %d steps, which is the limit", MaxSteps))
	}
	return !w.stopped
}

func (w *walker) spendOnLoad(pos source.Pos) bool {
	w.visits += stepsPerLoad - 1
	return w.spend(pos)
}

func (w *walker) refuse(pos source.Pos, message string) {
	if !w.stopped {
		w.loader.Files.Report(&source.Problem{Pos: pos, Message: message})
		w.reached(pos.Path) // only the problems of such files are shown
		w.stopped, w.refused = true, true
	}
}

func (w *walker) refuseDepth(pos source.Pos) {
	w.refuse(pos, fmt.Sprintf("includes are nested more than %d deep, which is the limit", MaxIncludeDepth))
}
