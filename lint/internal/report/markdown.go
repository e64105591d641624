package report

import (
	"fmt"
	"io"
	"strings"
)

// mostRows keeps a comment within what GitHub and a reader take.
const mostRows = 50

func (r Review) writeMarkdown(w io.Writer) {
	r.Color = false
	var rows []string
	row := func(label, text, place string) {
		rows = append(rows, fmt.Sprintf("- %s %s at %s\n", label, code(text), code(place)))
	}
	changes := func(risky bool, label string) {
		for _, change := range r.compared.Changes {
			if change.Risky() == risky {
				row(label, r.sentence(told(change)), r.Place(change.Pos))
			}
		}
	}
	for _, problem := range r.Problems {
		row("**Problem:**", r.sentence(problem.Message), r.Place(problem.Pos))
	}
	changes(true, "**Risky:**")
	for _, f := range r.Findings {
		row("**New "+f.Severity.String()+", "+f.Rule+":**", r.headline(f), r.Place(f.Pos))
		rows[len(rows)-1] += "  - Help: " + code(r.help(f)) + "\n"
	}
	changes(false, "Note:")
	if len(rows) > mostRows {
		rows = append(rows[:mostRows], fmt.Sprintf("- And %d more, which `interlock diff` lists.\n", len(rows)-mostRows))
	}
	r.base = code(r.base)
	fmt.Fprintf(w, "### Interlock\n\n%s\n", r.verdict())
	if rows != nil {
		fmt.Fprintf(w, "\n%s", strings.Join(rows, ""))
	}
	var missing strings.Builder
	if r.writeMissingRoles(&missing); missing.Len() > 0 {
		fmt.Fprintf(w, "\n%s\n", code(strings.TrimSpace(missing.String())))
	}
}

// code puts one line of text in a code span, where it can be no markup, link or mention.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
