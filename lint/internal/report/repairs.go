package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/display"
)

// WriteRepairs lists the edits that were made, and those that were withheld.
func (r Report) WriteRepairs(w io.Writer, m *check.Mended) {
	for _, repair := range m.Repairs {
		fmt.Fprintf(w, "%s: %s   %s\n", r.Paint(display.Green, "fixed["+repair.Mends[0].Rule+"]"), r.sentence(repair.Summary), r.Paint(display.Faint, r.Place(repair.Edits[0].From)))
	}
	for _, repair := range m.Withheld {
		why := "the edit to " + repair.Summary + " would " + repair.Harm
		fmt.Fprintf(w, "%s: %s   %s\n", r.Paint(display.Yellow, "not fixed["+repair.Mends[0].Rule+"]"), r.sentence(why), r.Paint(display.Faint, r.Place(repair.Mends[0].Pos)))
	}
	if len(m.Repairs)+len(m.Withheld) > 0 {
		fmt.Fprintln(w)
	}
}

// WritePatch writes the edits as `git apply` takes them, and to aside what they would leave.
func (r Report) WritePatch(out, aside io.Writer, m *check.Mended) error {
	for _, path := range slices.Sorted(maps.Keys(m.After)) {
		if _, err := out.Write(textdiff.Diff("a/"+r.Path(path), m.Before[path].Data, "b/"+r.Path(path), m.After[path].Data)); err != nil {
			return err
		}
	}
	r.WriteProblems(aside)
	fmt.Fprintf(aside, "--fix would make %s, and leave %s.\n", display.Count(len(m.Repairs), "edit"), display.Count(len(m.Findings), "finding"))
	return nil
}

// sarifFixes returns the repairs of a finding as one fix, since SARIF takes several for alternatives.
func (r Report) sarifFixes(f check.Finding) []object {
	byPath, summary := map[string][]object{}, ""
	for _, repair := range r.Repairs {
		if !slices.ContainsFunc(repair.Mends, func(mended check.Finding) bool { return mended.Fingerprint == f.Fingerprint }) {
			continue
		}
		summary = cmp.Or(summary, repair.Summary)
		for _, e := range repair.Edits {
			byPath[repair.Path] = append(byPath[repair.Path], object{
				"deletedRegion":   object{"startLine": e.From.Line, "startColumn": e.From.Column, "endLine": e.To.Line, "endColumn": e.To.Column},
				"insertedContent": object{"text": e.Text},
			})
		}
	}
	var changes []object
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		changes = append(changes, object{"artifactLocation": r.sarifArtifact(path), "replacements": byPath[path]})
	}
	if changes == nil {
		return nil
	}
	return []object{{"description": sarifMessage(r.sentence(summary)), "artifactChanges": changes}}
}
