package plan

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// picture is what the page draws.
type picture struct {
	Lanes      lanes            `json:"lanes,omitempty"`
	Tracks     []track          `json:"tracks,omitempty"`
	Steps      []pictureStep    `json:"steps,omitempty"`
	Rows       []row            `json:"rows,omitempty"`
	Findings   []pictureFinding `json:"findings,omitempty"`
	Unresolved int              `json:"unresolved"`
	// Service and Changes are the filters that the page opens with.
	Service string `json:"service,omitempty"`
	Changes bool   `json:"changes,omitempty"`
}

type pictureStep struct {
	Name  string `json:"name"`
	Place string `json:"place"`
	// Roles lead to the step, outermost first.
	Roles   []string `json:"roles,omitempty"`
	Handler bool     `json:"handler,omitempty"`
	Rescue  bool     `json:"rescue,omitempty"`
	// Off says that it runs only if a variable's default is overridden.
	Off      bool     `json:"off,omitempty"`
	Changes  bool     `json:"changes,omitempty"`
	Effects  []string `json:"effects"`
	Services []string `json:"services,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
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

// painter builds a picture, row by row.
type painter struct {
	Plan
	drawn  picture
	states *tracker
	// numbers gives a step's place in Steps by its description: loops repeat many.
	numbers map[string]int
}

func (p Plan) newPainter() *painter {
	lanes := lanesOf(p.Timeline)
	d := &painter{Plan: p, drawn: picture{Lanes: lanes, Unresolved: len(p.Unresolved), Service: p.Service, Changes: p.Changes}, numbers: map[string]int{}}
	d.states = newTracker(p, lanes, func(e *simulate.Event) logic.HostSet { return d.units(e.On, e.Step.Play, logic.AllHosts()) })
	return d
}

func (p Plan) picture() picture {
	d := p.newPainter()
	for _, play := range p.Plays {
		d.play(play)
	}
	out := d.drawn
	for _, t := range d.states.tracks {
		out.Tracks = append(out.Tracks, track{t.Lane, p.Redact(t.Service)})
	}
	for _, f := range p.Findings {
		out.Findings = append(out.Findings, d.finding(f))
	}
	// Last, since lanes are looked up by their marked names.
	for i, l := range out.Lanes {
		out.Lanes[i].Name = simulate.Unmarked(l.Name)
	}
	return out
}

// mostBatches is how many batches of a play are drawn one by one.
const mostBatches = 6

// condensed returns a play with all but its first two batches and its last
// joined, if it has too many, and the title of each batch that is left.
func condensed(play *simulate.Play) (*simulate.Play, []string) {
	short, count := *play, len(play.Batches)
	short.Batches = nil
	var titles []string
	for first := 0; first < count; {
		last := first
		if count > mostBatches && first == 2 {
			last = count - 2
		}
		short.Batches = append(short.Batches, slices.Concat(play.Batches[first:last+1]...))
		titles, first = append(titles, batchTitle(play, first, last)), last+1
	}
	return &short, titles
}

func (d *painter) play(play *simulate.Play) {
	short, titles := condensed(play)
	numbers := map[*simulate.Step]int{}
	batch, members := -1, logic.AllHosts()
	for run := range (&simulate.Timeline{Inventory: d.Inventory, Plays: []*simulate.Play{short}}).Runs() {
		if batch < 0 {
			name := play.Name
			if name == "" || name == play.Pattern {
				name = fmt.Sprint("Play ", play.Index+1)
			}
			d.drawn.Rows = append(d.drawn.Rows, row{Play: name, Hosts: playTarget(play), Place: d.Place(play.Pos), pos: play.Pos})
		}
		if run.Batch != batch && short.Batches != nil {
			members = inventory.SetOf(short.Batches[run.Batch])
			if len(titles) > 1 {
				d.drawn.Rows = append(d.drawn.Rows, row{Batch: titles[run.Batch]})
			}
		}
		batch = run.Batch
		if _, known := numbers[run.Step]; !known {
			numbers[run.Step] = d.step(run.Step)
		}
		d.drawn.Rows = append(d.drawn.Rows, d.run(run, numbers[run.Step], members))
	}
}

// step describes a step, and returns its number.
func (d *painter) step(step *simulate.Step) int {
	out := pictureStep{
		Name: step.Name, Place: d.Place(step.Pos), Effects: d.effects(step), Reasons: d.reasonsFor(step, false).lines(),
		Handler: step.Handler != nil, Rescue: step.OnFailure(), Off: !step.OnFailure() && simulate.IsOff(step.When),
	}
	for role := step.Role; role != nil; role = role.Parent {
		out.Roles = slices.Insert(out.Roles, 0, role.Name)
	}
	out.Changes, out.Services = changes(step), d.servicesOf(step)
	key := fmt.Sprint(out)
	if _, known := d.numbers[key]; !known {
		d.numbers[key], d.drawn.Steps = len(d.drawn.Steps), append(d.drawn.Steps, out)
	}
	return d.numbers[key]
}

// units returns those of a batch for which a condition may hold.
func (d *painter) units(c *logic.Cond, play *simulate.Play, batch logic.HostSet) logic.HostSet {
	if d.Inventory == nil {
		return d.drawn.Lanes.guess(c, play)
	}
	return c.PossibleHosts().Intersect(batch)
}

func (d *painter) run(run simulate.Run, number int, batch logic.HostSet) row {
	step := run.Step
	out := row{Step: number, Lanes: d.drawn.Lanes.holding(d.units(step.When, step.Play, batch)), Hosts: hostList(run.Hosts), Certain: !d.isConditional(run), pos: step.Pos}
	if step.OnFailure() || step.DryRun || d.drawn.Steps[number].Services == nil {
		return out
	}
	for _, event := range step.Events {
		if d.State.IsErrand(event) || simulate.IsOff(event.When) {
			continue
		}
		on := d.units(event.When, step.Play, batch)
		if event.Delegate != "" && !on.Empty() {
			on = d.units(event.On, step.Play, logic.AllHosts())
		}
		for _, service := range d.states.concerned(event) {
			out.States = append(out.States, d.states.apply(event, service, on)...)
		}
	}
	return out
}

func (d *painter) finding(f check.Finding) pictureFinding {
	out := pictureFinding{Rule: f.Rule, Severity: f.Severity.String(), Help: d.Message(f.Help), Trace: []pictureNote{}}
	from, own := 0, -1
	for _, note := range f.Trace {
		at := rowAt(d.drawn.Rows, note.Pos, from)
		if from = max(from, at); note.Pos == f.Pos {
			own = at
		}
		out.Trace = append(out.Trace, pictureNote{d.Message(note.Text), d.Place(note.Pos), at})
	}
	if own < 0 {
		own = rowAt(d.drawn.Rows, f.Pos, 0)
	}
	out.pictureNote = pictureNote{d.Message(f.Message), d.Place(f.Pos), own}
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
