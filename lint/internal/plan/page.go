package plan

import (
	_ "embed" // for the page's parts
	"encoding/json"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// picture is what page.js draws.
type picture struct {
	Lanes      []string         `json:"lanes"`
	Tracks     []track          `json:"tracks"`
	Steps      []pictureStep    `json:"steps"`
	Rows       []row            `json:"rows"`
	Findings   []pictureFinding `json:"findings"`
	Unresolved int              `json:"unresolved"`
}

type pictureStep struct {
	Name  string `json:"name"`
	Place string `json:"place"`
	// Role is the step's own, and Fold the role that the play lists, or "handlers".
	Role     string   `json:"role,omitempty"`
	Fold     string   `json:"fold,omitempty"`
	Handler  bool     `json:"handler,omitempty"`
	Rescue   bool     `json:"rescue,omitempty"`
	Changes  bool     `json:"changes,omitempty"`
	Effects  []string `json:"effects"`
	Services []string `json:"services,omitempty"`
}

// row is the start of a play or of a batch, or one run of a step.
type row struct {
	Play    string   `json:"play,omitempty"`
	Batch   string   `json:"batch,omitempty"`
	Place   string   `json:"place,omitempty"`
	Step    int      `json:"step"`
	Lanes   []int    `json:"lanes,omitempty"`
	Hosts   string   `json:"hosts,omitempty"`
	Certain bool     `json:"certain,omitempty"`
	States  []change `json:"states,omitempty"`

	pos source.Pos
}

type pictureFinding struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	Help     string `json:"help"`
	pictureNote
	Trace []pictureNote `json:"trace"`
}

// pictureNote has -1 for its row if it lies outside the run.
type pictureNote struct {
	Text  string `json:"text"`
	Place string `json:"place"`
	Row   int    `json:"row"`
}

func (p Plan) writePage(w io.Writer) error {
	data, err := json.Marshal(p.picture()) // which escapes <, so no text can end the script
	if err != nil {
		return err
	}
	title := html.EscapeString(p.Style.Path(p.Timeline.Path))
	_, err = strings.NewReplacer("{{title}}", title, "/*style*/", pageCSS, "/*script*/", pageJS, "{{data}}", string(data)).WriteString(w, pageHTML)
	return err
}

func (p Plan) picture() picture {
	l := lanesOf(p.Timeline)
	states := newTracker(p.Timeline, l, p.Readers)
	out := picture{Lanes: l.names, Steps: []pictureStep{}, Rows: []row{}, Findings: []pictureFinding{}, Unresolved: len(p.Unresolved)}
	numbers := map[*simulate.Step]int{}
	var last simulate.Run
	for run := range p.Runs() {
		step, play := run.Step, run.Step.Play
		starts := last.Step == nil || last.Step.Play != play
		if starts {
			out.Rows = append(out.Rows, row{Play: playTitle(play), Place: p.Place(play.Pos), pos: play.Pos})
		}
		if len(play.Batches) > 1 && (starts || last.Batch != run.Batch) {
			out.Rows = append(out.Rows, row{Batch: batchTitle(play, run.Batch)})
		}
		last = run
		if _, known := numbers[step]; !known {
			numbers[step] = len(out.Steps)
			out.Steps = append(out.Steps, p.pictureStep(step, states))
		}
		out.Rows = append(out.Rows, stepRow(run, numbers[step], states))
	}
	for _, t := range states.tracks {
		out.Tracks = append(out.Tracks, track{t.Lane, p.Redact(t.Service)})
	}
	for _, f := range p.Findings {
		finding := pictureFinding{Rule: f.Rule, Severity: f.Severity.String(), Help: p.Message(f.Help), Trace: []pictureNote{}}
		from, own := 0, -1
		for _, note := range f.Trace {
			at := rowAt(out.Rows, note.Pos, from)
			if from = max(from, at); note.Pos == f.Pos {
				own = at
			}
			finding.Trace = append(finding.Trace, pictureNote{p.Message(note.Text), p.Place(note.Pos), at})
		}
		if own < 0 {
			own = rowAt(out.Rows, f.Pos, 0)
		}
		finding.pictureNote = pictureNote{p.Message(f.Message), p.Place(f.Pos), own}
		out.Findings = append(out.Findings, finding)
	}
	return out
}

func (p Plan) pictureStep(step *simulate.Step, states *tracker) pictureStep {
	out := pictureStep{
		Name: step.Name, Place: p.Place(step.Pos), Role: roleName(step),
		Handler: step.Handler != nil, Rescue: step.OnFailure(), Effects: p.effects(step),
	}
	for role := step.Role; role != nil; role = role.Parent {
		out.Fold = role.Name
	}
	if out.Handler {
		out.Fold = "handlers"
	}
	for _, event := range step.Events {
		out.Changes = out.Changes || event.Changes()
		for _, service := range states.concerned(event) {
			if service = p.Redact(service); !slices.Contains(out.Services, service) {
				out.Services = append(out.Services, service)
			}
		}
	}
	return out
}

func stepRow(run simulate.Run, number int, states *tracker) row {
	step, l := run.Step, states.lanes
	var batch []*inventory.Host
	if step.Play.Batches != nil {
		batch = step.Play.Batches[run.Batch]
	}
	out := row{Step: number, Lanes: l.of(l.units(step.When, batch)), Hosts: hostList(run.Hosts), Certain: run.Certain, pos: step.Pos}
	for _, event := range step.Events {
		services := states.concerned(event)
		if len(services) == 0 || step.OnFailure() || step.DryRun || event.Local {
			continue
		}
		units := l.units(event.When, batch)
		if event.Delegate != "" && len(units) > 0 {
			units = l.units(event.On, nil)
		}
		out.States = append(out.States, states.apply(event, services, units)...)
	}
	return out
}

// rowAt finds the task or play that a position lies in, in its first run from a row on, or else before it.
func rowAt(rows []row, pos source.Pos, from int) int {
	best := -1
	for n := range rows {
		i := (from + n) % len(rows)
		if at := rows[i].pos; at.Path == pos.Path && at.Line <= pos.Line && (best < 0 || at.Line > rows[best].pos.Line) {
			best = i
		}
	}
	return best
}
