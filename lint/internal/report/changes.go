package report

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/display"
)

// Review is a comparison of two versions, and how to show it.
type Review struct {
	Report
	compared *check.Compared
	base     string
}

// ReviewFormats are the names that [Review.Write] takes.
var ReviewFormats = []string{"text", "json", "github", "markdown"}

// NewReview prepares a comparison with a base, named as the user did, for showing.
func NewReview(compared *check.Compared, base string, style display.Style, verbose bool) Review {
	return Review{Report{Result: compared.Result, Style: style, Verbose: verbose}, compared, base}
}

// Write writes the review.
func (r Review) Write(format string, out io.Writer) error {
	switch format {
	case "text":
		r.writeFindings(out)
		r.writeChanges(out)
	case "github":
		r.writeAnnotations(out, append(r.changeAnnotations(), r.annotations()...))
	case "json":
		return display.JSON(out, r.asJSON())
	case "markdown":
		r.writeMarkdown(out)
		return nil
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	if r.Verbose {
		r.WriteDetails(out)
	}
	fmt.Fprintln(out, r.verdict())
	r.writeMissingRoles(out)
	return nil
}

func label(change diff.Change) string {
	if change.Risky() {
		return "risky"
	}
	return "note"
}

// told words a change.
func told(change diff.Change) string {
	if change.Unsure != "" {
		return change.Message + "; " + string(change.Unsure) + ", so that may be harmless"
	}
	return change.Message
}

// acceptHelp tells how to let a risky change pass.
const acceptHelp = "if a risky change is meant, say so at its task or play: # interlock: ignore[risky-change] why this is safe"

func (r Review) writeChanges(w io.Writer) {
	const widest = 80
	width := 0
	for _, change := range r.compared.Changes {
		if n := utf8.RuneCountInString(r.sentence(told(change))); n <= widest {
			width = max(width, n)
		}
	}
	for _, change := range r.compared.Changes {
		ink := display.Cyan
		if change.Risky() {
			ink = display.Red
		}
		fmt.Fprintf(w, "%s %-*s   %s\n", r.Paint(ink, fmt.Sprintf("%-7s", label(change))), width, r.sentence(told(change)), r.Paint(display.Faint, r.Place(change.Pos)))
	}
	if r.compared.Risky() > 0 {
		fmt.Fprintf(w, "%s   %s\n", r.Paint(display.Cyan, "help:"), acceptHelp)
	}
}

func (r Review) changeAnnotations() (all []annotation) {
	for _, change := range r.compared.Changes {
		a := annotation{"notice", string(change.Kind), change.Pos, r.sentence(told(change))}
		if change.Risky() {
			a.level, a.title, a.text = "error", "risky-change", a.text+"\nhelp: "+acceptHelp
		}
		all = append(all, a)
	}
	return all
}

func (r Review) verdict() string {
	c := r.compared
	switch {
	case c.Edited == 0:
		return "Nothing differs from " + display.Line(r.base) + "."
	case len(r.Walks)+r.Counts.Inventories+len(r.Problems)+len(r.Findings)+len(c.Changes)+c.Mended == 0:
		return "No playbook or role uses what differs from " + display.Line(r.base) + "."
	}
	found := counted(nil).noun(c.Risky(), "risky change").noun(len(r.Findings), "new finding").noun(len(r.Problems), "new problem")
	verdict := r.Paint(display.Green, "No risky change, no new finding")
	if found != nil {
		verdict = r.Paint(display.Bold, found.String())
	}
	rest := counted(nil).phrase(c.Mended, "mended").phrase(c.Accepted, "accepted").phrase(r.Counts.Baselined, "in the baseline").phrase(r.Counts.Weak, "more with --strict")
	return append(counted{verdict}, rest...).String() + "."
}

type jsonReview struct {
	jsonReport
	Changes  []jsonChange `json:"changes"`
	Mended   int          `json:"mended"`
	Accepted int          `json:"accepted"`
}

type jsonChange struct {
	Kind    diff.Kind `json:"kind"`
	Risky   bool      `json:"risky"`
	Message string    `json:"message"`
	Path    string    `json:"path"`
	Line    int       `json:"line"`
}

func (r Review) asJSON() jsonReview {
	out := jsonReview{r.Report.asJSON(), []jsonChange{}, r.compared.Mended, r.compared.Accepted}
	for _, c := range r.compared.Changes {
		out.Changes = append(out.Changes, jsonChange{c.Kind, c.Risky(), r.Message(told(c)), r.Path(c.Pos.Path), max(c.Pos.Line, 1)})
	}
	return out
}
