package check

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/revision"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
	"github.com/interlock/interlock/lint/internal/suppress"
)

// riskyChange is the name by which a suppression accepts a change. Once that is merged it ignores nothing, yet is never stale.
const riskyChange = "risky-change"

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
	// before are the old findings of the runs that were compared.
	before    []rules.Finding
	changes   []diff.Change
	rewritten map[source.Pos]bool
	origins   map[source.Pos]source.Pos
}

// Compare checks what has changed in the project around the working directory.
func Compare(files *source.Files, options Options, base revision.Git) (*Compared, error) {
	base.Root = project.Root(files, options.WorkDir, options.WorkDir)
	overlay, err := readBase(files, options.WorkDir, base)
	if err != nil {
		return nil, err
	}
	options.Changed = true
	c := &comparer{earlier: map[string]*outcome{}, rewritten: map[source.Pos]bool{}, origins: map[source.Pos]source.Pos{}}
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
	if c.old, err = open(files.With(overlay), base.Root, options); err != nil {
		return nil, err
	}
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
	want, wanted := c.targets(c.now, c.edits.Files), c.targets(c.old, c.edits.Files)
	if c.oldWant = wanted; want.isEmpty() && wanted.isEmpty() {
		return nil
	}
	c.edits.MayDiffer = c.mayDiffer(want.files)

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
	c.before = slices.Concat(c.before, ofProject.findings, c.old.checkProject())

	fresh := c.newFindings(is.findings, was.findings, want, out)
	if err := c.now.applyBaseline(fresh, c.newProblems(c.now.problems(want, is)), want, out.Result); err != nil {
		return err
	}
	out.Counts.Mended = 0 // of the baseline, which this run does not judge
	for _, change := range diff.Merge(c.changes) {
		switch {
		case c.now.config.Excludes(change.Pos.Path):
		case change.Risky() && c.now.accepts(change):
			out.Accepted++
		default:
			out.Changes = append(out.Changes, change)
		}
	}
	out.Unresolved, out.Walks = c.now.unresolved(is), is.walks
	c.now.count(want, is, &out.Counts)
	return nil
}

// targets stands for some edited files, and for those that name one which lies in no role, such as a playbook's template.
func (c *comparer) targets(s *session, edited []string) *targets {
	t := &targets{byName: map[string]bool{}, paths: map[string]bool{}, owners: map[string]bool{}, given: edited}
	if s.facts.Handlers == nil && len(edited) > 0 {
		s.discover(nil)
		s.facts.Whole = true
	}
	for _, path := range edited {
		var paths []string
		switch file := s.project.Identify(path); {
		case s.config.Excludes(path):
		case filepath.Base(path) == "ansible.cfg":
			for _, below := range s.project.Below(filepath.Dir(path)) {
				paths = append(paths, below.Path)
			}
		case s.files.IsDir(path): // a link, as to a role
			t.owners[s.files.Real(path)], t.paths[filepath.Base(path)], t.needsContext = true, true, true
		case file.Role == "" && (file.Kind == project.Other || file.Kind == project.Data) && !s.project.PassesOver(path):
			paths = append(s.project.Mentioning(filepath.Base(path)), path)
		default:
			paths = []string{path}
		}
		for _, path := range paths {
			s.addNamed(t, path)
		}
	}
	parallel.Each(t.files, func(file project.File) {
		defer s.survive(file.Path)
		s.project.Load(file)
	})
	return t
}

// walkBoth walks a file in each version, and compares the runs while they are at hand.
func (c *comparer) walkBoth(file project.File, want *targets) *outcome {
	is := c.now.walk(file, want)
	runs := is.runs
	if is.runs = nil; runs == nil {
		c.compareForAnyHosts(file, want, is)
		return is
	}
	if !c.old.files.Exists(file.Path) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.added = append(c.added, runs...)
		return is
	}
	was := c.old.walk(file, &targets{whole: true, needsContext: true})
	for i, run := range runs {
		j := slices.IndexFunc(was.walks, func(walk Walk) bool { return slices.Equal(walk.Inventory, is.walks[i].Inventory) })
		if len(was.runs) > 0 {
			c.compareRuns(was.runs[max(j, 0)], run)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	was.runs, c.earlier[file.Path], c.before = nil, was, append(c.before, was.findings...)
	return is
}

// compareForAnyHosts compares a playbook that names an edited file, though no host of the project's inventory gets there.
func (c *comparer) compareForAnyHosts(file project.File, want *targets, walked *outcome) {
	isNamed := slices.ContainsFunc(want.files, func(target project.File) bool { return walked.passed[target.Path] })
	if !isNamed || file.Kind != project.Playbook || c.now.options.Inventory != nil || c.now.isNarrowed() || !c.old.files.Exists(file.Path) {
		return
	}
	defer c.now.survive(file.Path)
	run := func(s *session) *state.State {
		options := s.runOptions(file.Path, nil)
		options.PastSafetyCatches = true
		return s.facts.StateOf(s.simulate(file, options))
	}
	outcome := diff.Compare(c.old.asRun(run(c.old)), c.now.asRun(run(c.now)), c.edits)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, slices.DeleteFunc(outcome.Changes, func(change diff.Change) bool { return !change.Risky() })...)
}

// walkOld walks a file of the old version, unless that has been done.
func (c *comparer) walkOld(file project.File, want *targets) *outcome {
	c.mu.Lock()
	was := c.earlier[file.Path]
	c.mu.Unlock()
	if was != nil {
		return was
	}
	was = c.old.walk(file, want)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.now.files.Exists(file.Path) {
		c.removed, c.before = append(c.removed, was.runs...), append(c.before, was.findings...)
	}
	if was.runs = nil; was.walks != nil {
		c.earlier[file.Path] = was
	}
	return was
}

// pairRenamed compares each run whose playbook is new with the one that is gone and most like it.
func (c *comparer) pairRenamed() {
	slices.SortStableFunc(c.removed, func(a, b *state.State) int { return cmp.Compare(a.Path, b.Path) })
	for _, run := range c.added {
		var best *state.State
		most := 0.5
		for _, old := range c.removed {
			if likeness := diff.Likeness(old.Timeline, run.Timeline); likeness > most {
				best, most = old, likeness
			}
		}
		if best != nil {
			c.compareRuns(best, run)
		}
	}
}

func (c *comparer) compareRuns(before, after *state.State) {
	defer c.now.survive(after.Path)
	// The steps of a file that no longer loads are not gone, and its problem is reported.
	if slices.ContainsFunc(c.newProblems(c.now.files.Problems()), func(p *source.Problem) bool { return after.Files[p.Pos.Path] }) {
		return
	}
	outcome := diff.Compare(c.old.asRun(before), c.now.asRun(after), c.edits)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes = append(c.changes, outcome.Changes...)
	maps.Copy(c.origins, outcome.Origins)
	for _, pos := range outcome.Rewritten {
		c.rewritten[pos] = true
	}
}

func (s *session) asRun(run *state.State) diff.Run {
	return diff.Run{State: run, Handlers: s.facts.Handlers, Text: func(path string) string {
		text, _ := s.files.Aside().Text(path) // a folder, or what is not text, has none
		return text
	}}
}

// accepts reports whether a suppression covers a change, by its own name or by that of the rule for its hazard.
func (s *session) accepts(change diff.Change) bool {
	names := append(change.Kind.Rules(), riskyChange)
	return slices.ContainsFunc(append([]source.Pos{change.Pos}, change.Also...), func(pos source.Pos) bool {
		text, _ := s.files.Text(pos.Path) // an unreadable file has no suppression
		return slices.ContainsFunc(suppress.Parse(pos.Path, text), func(comment *suppress.Comment) bool {
			return comment.Covers(pos.Line) && comment.Reason != "" && slices.ContainsFunc(comment.Rules, func(rule string) bool { return slices.Contains(names, rule) })
		})
	})
}

// newProblems leaves out the faults that a file had before.
func (c *comparer) newProblems(problems []*source.Problem) []*source.Problem {
	old := c.old.files.Problems()
	return slices.DeleteFunc(problems, func(p *source.Problem) bool {
		_, crashed := c.now.crashed.Load(p.Pos.Path)
		return !crashed && slices.ContainsFunc(old, func(was *source.Problem) bool { return was.Pos.Path == p.Pos.Path && was.Message == p.Message })
	})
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
