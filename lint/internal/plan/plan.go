// Package plan writes a timeline as text, as JSON or as a page.
package plan

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/display"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// Plan is a run, and how to show it.
type Plan struct {
	*simulate.Timeline
	display.Style
	Findings []check.Finding
	// State says how the services stand along the timeline.
	State *state.State
	// Service, if set, leaves only the steps about that service, and Changes only those that change something.
	Service string
	Changes bool
}

// Formats are the names that [Plan.Write] takes.
var Formats = []string{"text", "json", "html"}

// Write writes the plan in a format.
func (p Plan) Write(format string, w io.Writer) error {
	runs, err := p.chosenRuns()
	if err != nil {
		return err
	}
	switch format {
	case "text":
		p.writeText(w, runs)
		return nil
	case "json":
		return display.JSON(w, p.asJSON(runs))
	case "html":
		return p.writePage(w)
	}
	return fmt.Errorf("unknown format %q", format)
}

func (p Plan) effects(step *simulate.Step) []string {
	effects := []string{}
	seen := map[string]bool{}
	for _, event := range step.Events {
		text := p.Redact(event.String())
		if step.NoLog {
			text = event.Kind.String()
		}
		if event.Delegate != "" {
			text += " on " + p.Redact(event.Delegate)
		}
		if !seen[text] {
			seen[text], effects = true, append(effects, text)
		}
	}
	return effects
}

func roleName(step *simulate.Step) string {
	if step.Role == nil {
		return ""
	}
	return step.Role.Name
}

type jsonStep struct {
	Task    string   `json:"task"`
	Path    string   `json:"path"`
	Line    int      `json:"line"`
	Hosts   []string `json:"hosts"`
	Handler bool     `json:"handler"`
	Certain bool     `json:"certain"`
	Effects []string `json:"effects"`
	Play    int      `json:"play"`
	Batch   int      `json:"batch"`
	Role    string   `json:"role"`
	reasons
}

func (p Plan) asJSON(runs iter.Seq[simulate.Run]) any {
	steps := []jsonStep{}
	for run := range runs {
		step := run.Step
		steps = append(steps, jsonStep{
			Task: step.Name, Path: p.Style.Path(step.Pos.Path), Line: step.Pos.Line, Hosts: run.Hosts,
			Handler: step.Handler != nil, Certain: run.Certain, Effects: p.effects(step),
			Play: step.Play.Index + 1, Batch: run.Batch + 1, Role: roleName(step), reasons: p.reasonsFor(step, false),
		})
	}
	return struct {
		Version int        `json:"version"`
		Steps   []jsonStep `json:"steps"`
	}{1, steps}
}

func (p Plan) writeText(w io.Writer, runs iter.Seq[simulate.Run]) {
	var play *simulate.Play
	batch, steps, uncertain := 0, 0, 0
	for run := range runs {
		if step := run.Step; step.Play != play {
			if play != nil {
				fmt.Fprintln(w)
			}
			play, batch = step.Play, -1
			p.writeHeading(w, play)
		}
		if run.Batch != batch && len(play.Batches) > 1 {
			fmt.Fprintln(w, p.Paint(display.Blue, " "+display.Line(batchTitle(play, run.Batch, run.Batch))))
		}
		batch = run.Batch
		p.writeStep(w, run)
		if steps++; p.isConditional(run) {
			uncertain++
		}
	}
	if steps > 0 {
		fmt.Fprintln(w)
	}
	for _, play := range p.Plays {
		if steps == 0 && p.Inventory != nil && play.Hosts == logic.False { // or an empty plan would not say why
			p.writeHeading(w, play)
			fmt.Fprint(w, "    no hosts match\n\n")
		}
	}
	fmt.Fprintf(w, "%s, of which %d (?) may not run; %d unresolved.\n", display.Count(steps, "step"), uncertain, len(p.Unresolved))
}

func (p Plan) writeHeading(w io.Writer, play *simulate.Play) {
	fmt.Fprintf(w, "%s  %s\n", p.Paint(display.Bold, "play "+display.Line(playTitle(play))), p.Paint(display.Faint, p.Place(play.Pos)))
}

func (p Plan) writeStep(w io.Writer, run simulate.Run) {
	step := run.Step
	mark, name := " ", step.Name
	if p.isConditional(run) {
		mark = "?"
	}
	if role := roleName(step); role != "" {
		name = role + " : " + name
	}
	name = display.Line(name)
	if step.Handler != nil {
		name = p.Paint(display.Cyan, "handler ") + name
	}
	if batches := step.Play.Batches; batches != nil && len(run.Hosts) < len(batches[run.Batch]) {
		name += " [" + display.Line(hostList(run.Hosts)) + "]"
	}
	fmt.Fprintf(w, "  %s %s  %s\n", mark, name, p.Paint(display.Faint, p.Place(step.Pos)))
	for _, line := range p.reasonsFor(step, p.Service == "" && !p.Changes).lines() {
		fmt.Fprintf(w, "      %s\n", p.Paint(display.Faint, display.Line(line)))
	}
	for _, effect := range p.effects(step) {
		fmt.Fprintf(w, "      %s\n", p.Paint(display.Yellow, display.Line(effect)))
	}
}

func playTitle(play *simulate.Play) string {
	if play.Name == "" || play.Name == play.Pattern {
		return playTarget(play)
	}
	return `"` + play.Name + `" ` + playTarget(play)
}

func playTarget(play *simulate.Play) string {
	title := "on " + simulate.Unmarked(play.Pattern)
	switch {
	case len(play.Serial.Sizes) > 0:
		title += ", in batches of " + strings.Join(play.Serial.Sizes, ", then ")
	case play.Serial.Variable:
		title += ", in batches"
	}
	if !play.Lockstep() {
		title += ", each host at its own pace"
	}
	return title
}

// batchTitle names the batches of a play from one to another.
func batchTitle(play *simulate.Play, first, last int) string {
	var names []string
	for _, host := range slices.Concat(play.Batches[first : last+1]...) {
		names = append(names, host.Name)
	}
	if first < last {
		return fmt.Sprintf("batches %d to %d of %d, drawn as one: %s", first+1, last+1, len(play.Batches), hostList(names))
	}
	return fmt.Sprintf("batch %d of %d: %s", first+1, len(play.Batches), hostList(names))
}

func hostList(names []string) string { return display.Some(names, 5) }
