package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/atomicfile"
	"github.com/interlock/interlock/lint/internal/fix"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

// Repair is a patch that mends some findings, and brings in no other.
type Repair struct {
	fix.Patch
	// Mends are the findings, each with the fingerprint of the one that shows it.
	Mends []Finding

	// Harm completes "it would ...", if it is withheld.
	Harm string

	asked rules.Fix
}

// Mended is a project with all its repairs made, but not yet written.
type Mended struct {
	// Result is what is left.
	*Result
	// Repairs are made, and Withheld are not.
	Repairs, Withheld []Repair
	// Before and After hold the text of each file that changes.
	Before, After source.Overlay
}

// Mend makes repairs until none is left, since one may make way for another.
func Mend(files *source.Files, options Options, found *Result) (*Mended, error) {
	m := &Mended{Result: found, Before: source.Overlay{}, After: source.Overlay{}}
	for {
		mender := mender{files, options, m.After}
		repairs, withheld, err := mender.repairs(m.Result)
		if m.Withheld = withheld; err != nil || repairs == nil {
			return m, err
		}
		m.After, m.Repairs = mender.after(repairs), append(m.Repairs, repairs...)
		for path := range m.After {
			data, _ := files.Bytes(path) // it has been read
			m.Before[path] = source.Version{Mode: 0o644, Data: data}
		}
		if m.Result, err = Run(files.With(m.After), options); err != nil {
			return nil, err
		}
	}
}

// Write saves the files, each at once. It writes none if one has been edited meanwhile.
func (m *Mended) Write() error {
	paths := slices.Sorted(maps.Keys(m.After))
	for _, path := range paths {
		if data, err := os.ReadFile(path); err != nil || !bytes.Equal(data, m.Before[path].Data) {
			return fmt.Errorf("%s has changed while it was checked, so nothing was fixed", path)
		}
	}
	var failures []error
	for _, path := range paths {
		if err := atomicfile.Write(path, m.After[path].Data); err != nil {
			failures = append(failures, fmt.Errorf("%s was not fixed: %w", path, err))
		}
	}
	return errors.Join(failures...)
}

// Repairs returns those that can be made to the files as they are.
func Repairs(files *source.Files, options Options, found *Result) ([]Repair, error) {
	repairs, _, err := mender{files, options, nil}.repairs(found)
	return repairs, err
}

// mender finds the repairs to a project, of which some files may have been edited already.
type mender struct {
	disk    *source.Files
	options Options
	edited  source.Overlay
}

func (m mender) repairs(found *Result) (kept, withheld []Repair, err error) {
	var offered []Repair
	for _, r := range m.offers(found) {
		if r.Harm == "" {
			offered = append(offered, r)
		} else {
			withheld = append(withheld, r)
		}
	}
	if offered == nil {
		return nil, withheld, nil
	}
	before, err := m.tally(nil)
	if err != nil {
		return nil, nil, err
	}
	// Each try is a whole run, so all go together. A set that fails loses those that plainly did, or is halved.
	for queue := [][]Repair{offered}; len(queue) > 0; queue = queue[1:] {
		tried := slices.Concat(kept, queue[0])
		left, err := m.tally(tried)
		if err != nil {
			return nil, nil, err
		}
		for _, repair := range tried {
			for _, f := range repair.Mends {
				left[hazardOf(f)]++
			}
		}
		maps.DeleteFunc(left, func(h hazard, n int) bool { return n <= before[h] })
		var innocent []Repair
		for _, r := range queue[0] {
			if blamed := r.blamedFor(left, len(queue[0]) == 1); blamed == nil {
				innocent = append(innocent, r)
			} else {
				r.Harm = "leave or bring " + strings.Join(blamed, ", ")
				withheld = append(withheld, r)
			}
		}
		switch half := len(queue[0]) / 2; {
		case len(left) == 0:
			kept = tried
		case len(innocent) == 0:
		case len(innocent) < len(queue[0]):
			queue = append(queue, innocent)
		case half > 0:
			queue = append(queue, queue[0][:half], queue[0][half:])
		}
	}
	return kept, withheld, nil
}

// blamedFor names the rules of the hazards that stand on the very line that a repair was to mend, or of all if it was tried alone.
func (r Repair) blamedFor(hazards map[hazard]int, alone bool) (names []string) {
	for h := range hazards {
		if alone || slices.ContainsFunc(r.Mends, func(f Finding) bool { return f.Pos.Path == h.path && f.Excerpt == h.code }) {
			names = append(names, cmp.Or(h.rule, "a problem"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// offers returns a patch for each fix that the findings ask for. Of two at one place, the second waits for another round.
func (m mender) offers(found *Result) (offered []Repair) {
	files := m.disk.With(m.edited)
	for _, repair := range askedFor(found) {
		patch, ok := fix.Make(files, repair.asked)
		clashes := func(r Repair) bool {
			bothWouldBeMade := r.Harm == "" && repair.Harm == ""
			return bothWouldBeMade && (r.Touches(patch) || r.asked.At == repair.asked.At)
		}
		if ok && m.mayEdit(patch.Path) && !slices.ContainsFunc(offered, clashes) {
			repair.Patch = patch
			offered = append(offered, repair)
		}
	}
	return offered
}

// askedFor joins the findings that ask for one edit. The harm that it does for any of them withholds it.
func askedFor(found *Result) (repairs []Repair) {
	for _, shown := range found.Findings {
		for _, part := range shown.withFolded() {
			f, edit := *part, part.Fix
			if edit.Kind == rules.NoFix {
				continue
			}
			f.Fingerprint, edit.Harm = shown.Fingerprint, ""
			i := slices.IndexFunc(repairs, func(r Repair) bool { return r.asked == edit })
			if i < 0 {
				i, repairs = len(repairs), append(repairs, Repair{asked: edit})
			}
			repairs[i].Mends, repairs[i].Harm = append(repairs[i].Mends, f), cmp.Or(repairs[i].Harm, f.Fix.Harm)
		}
	}
	for i, repair := range repairs {
		if !slices.ContainsFunc(repair.Mends, func(f Finding) bool { return !f.Strict() }) {
			repairs[i].Harm = cmp.Or(repair.Harm, "rest on a guess")
		}
	}
	return repairs
}

// mayEdit spares what is installed, excluded or outside the projects that are checked.
func (m mender) mayEdit(path string) bool {
	roots := map[string]bool{}
	for _, given := range m.options.Paths {
		roots[project.Root(m.disk, locate(m.disk, m.options.WorkDir, given), m.options.WorkDir)] = true
	}
	root := project.Root(m.disk, path, m.options.WorkDir)
	s, err := open(m.disk, root, m.options)
	return err == nil && roots[root] && !s.project.PassesOver(path) && !s.config.Excludes(path)
}

// after returns all edited files, once some more repairs are made.
func (m mender) after(repairs []Repair) source.Overlay {
	edits := map[string][]fix.Edit{}
	for _, repair := range repairs {
		edits[repair.Path] = append(edits[repair.Path], repair.Edits...)
	}
	overlay, files := source.Overlay{}, m.disk.With(m.edited)
	maps.Copy(overlay, m.edited)
	for path := range edits {
		data, _ := files.Bytes(path) // it has been read
		overlay[path] = source.Version{Mode: 0o644, Data: []byte(fix.Apply(string(data), edits[path]))}
	}
	return overlay
}

// hazard is what a finding or a problem is, while lines move.
type hazard struct {
	rule, path, cause, code string
	strict                  bool
}

func hazardOf(f Finding) hazard { return hazard{f.Rule, f.Pos.Path, f.Cause, f.Excerpt, f.Strict()} }

// tally counts all that is found after some repairs, also what the user has not asked to see.
func (m mender) tally(repairs []Repair) (map[hazard]int, error) {
	options := m.options
	options.Strict, options.NoBaseline, options.Rules = true, true, nil
	result, err := Run(m.disk.With(m.after(repairs)), options)
	if err != nil {
		return nil, err
	}
	counts := map[hazard]int{}
	for _, f := range unfolded(result.Findings) {
		counts[hazardOf(f)]++
	}
	for _, problem := range result.Problems {
		counts[hazard{path: problem.Pos.Path, cause: problem.Message}]++
	}
	return counts, nil
}
