package check

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/revision"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

// Compared is how a project differs from an earlier version. Its Result has only the findings and problems that are new.
type Compared struct {
	*Result
	Changes []diff.Change
	// Edited counts the files that differ, Mended the findings that are gone, and Accepted the risky changes that are suppressed.
	Edited, Mended, Accepted int
}

// comparer is the work on two versions of one project.
type comparer struct {
	old, now *session
	edits    diff.Edits
	// oldWant are the edited files, as the old version has them.
	oldWant *targets

	mu sync.Mutex
	// earlier holds the old version's walks, by the path of what was walked.
	earlier map[string]*outcome
	// added are the runs whose playbook is new, and removed those whose playbook is gone.
	added, removed []*state.State
	// comparisons has one entry for each pair of runs.
	comparisons []comparison
	// before holds the old findings of the runs that were compared, by the path of what was walked.
	before map[string][]rules.Finding

	changes               []diff.Change
	rewritten, redirected map[source.Pos]bool
	origins               map[source.Pos]source.Pos
	// moves gives the old paths of files, also where no two runs could be paired.
	moves map[string]string
}

// Compare checks what has changed in the project around the working directory.
func Compare(files *source.Files, options Options, base revision.Git) (*Compared, error) {
	base.Root = project.Root(files, options.WorkDir, options.WorkDir)
	overlay, err := readBase(files, options.WorkDir, base)
	if err != nil {
		return nil, err
	}
	options.Changed = true
	c := &comparer{earlier: map[string]*outcome{}, before: map[string][]rules.Finding{}, origins: map[source.Pos]source.Pos{}}
	c.rewritten, c.redirected = map[source.Pos]bool{}, map[source.Pos]bool{}
	if c.now, err = open(files, base.Root, options); err != nil {
		return nil, err
	}
	if err := c.now.readBaseline(); err != nil {
		return nil, err
	}
	out := &Compared{Result: &Result{}, Edited: len(overlay)}
	// Today's settings judge both versions, as does an inventory that is given and was not there.
	delete(overlay, filepath.Join(base.Root, project.ConfigName))
	delete(overlay, c.now.baselinePath)
	for _, given := range c.now.options.Inventory {
		if !files.With(overlay).Exists(given) {
			maps.DeleteFunc(overlay, func(path string, _ source.Version) bool { return project.Within(path, given) })
		}
	}
	c.old = newSession(files.With(overlay), c.now.config, c.now.options)
	c.edits.Files = slices.Sorted(maps.Keys(overlay))
	return out, c.compare(out)
}

// readBase takes the base for a folder if there is one of its name outside the project, and else for a revision.
func readBase(files *source.Files, workDir string, base revision.Git) (source.Overlay, error) {
	path := locate(files, workDir, base.Name)
	isPart := files.Exists(path) && project.Within(path, base.Root) && project.Root(files, path, workDir) == base.Root
	if files.IsDir(path) && !isPart && !base.MergeBase {
		return revision.Folder(files, base.Root, path)
	}
	overlay, err := base.Overlay(files)
	if err != nil && isPart {
		err = fmt.Errorf("%s is a part of this project; BASE is a revision, or a folder elsewhere with another copy of it", base.Name)
	}
	return overlay, err
}

func (c *comparer) compare(out *Compared) error {
	want, wanted := c.now.editedTargets(c.edits.Files), c.old.editedTargets(c.edits.Files)
	c.oldWant = wanted
	if want.isEmpty() && wanted.isEmpty() {
		return nil
	}
	c.edits.MayDiffer, c.edits.IsRotated, c.moves = c.mayDiffer(want.files), c.isRotated(), c.findMoves()

	c.now.compare, c.old.compare = c.walkBoth, c.walkOld
	is := c.now.walkAll(want)
	if err := c.now.checkLimit(is.walks); err != nil {
		return err
	}
	c.now.checkInventories(want, is)
	is.findings = append(is.findings, c.now.checkProject()...)
	was := c.old.walkAll(wanted)
	c.pairRenamed()
	ofProject := &outcome{walks: was.walks}
	c.old.checkInventories(wanted, ofProject)
	var compared []rules.Finding
	for _, path := range slices.Sorted(maps.Keys(c.before)) {
		compared = append(compared, c.before[path]...)
	}
	compared = slices.Concat(compared, ofProject.findings, c.old.checkProject())
	c.gather()

	fresh := c.newFindings(is.findings, compared, was.findings, want, out)
	if err := c.now.applyBaseline(fresh, c.newProblems(c.now.problems(want, is)), want, out.Result); err != nil {
		return err
	}
	out.Counts.Mended = 0 // of the baseline, which this run does not judge
	for _, change := range diff.Merge(c.confirm(fresh)) {
		switch {
		case c.now.config.Excludes(change.Pos.Path):
		case change.Loses() && c.now.accepts(change):
			out.Accepted++
		default:
			out.Changes = append(out.Changes, change)
		}
	}
	out.Unresolved, out.Walks = c.now.unresolved(is), is.walks
	c.now.count(want, is, &out.Counts)
	return nil
}

// confirm returns the changes, and takes an unsure loss for sure under --strict, or where a rule finds its hazard.
func (c *comparer) confirm(fresh []Finding) []diff.Change {
	for i, change := range c.changes {
		findsIt := func(f Finding) bool { return c.now.shows(f) && slices.Contains(change.Kind.Rules(), f.Rule) }
		if c.now.isStrict() || slices.ContainsFunc(fresh, findsIt) {
			c.changes[i].Unsure = ""
		}
	}
	return c.changes
}

// Risky counts the risky changes.
func (c *Compared) Risky() (n int) {
	for _, change := range c.Changes {
		if change.Risky() {
			n++
		}
	}
	return n
}
