// Package results follows the variables that tasks set to the tasks that read them.
//
// A task that registers a name defines it even when it is skipped, and so hides
// the definitions before it. A definition reaches a step unless later ones hide
// it on every way there. The interpreter already gives each expression its
// value; this package answers the questions that span tasks: which definitions
// a use may see, and which were hidden before anything read them.
package results

import (
	"iter"
	"slices"
	"sort"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

// Definition is one step's setting of one variable.
type Definition struct {
	Name string
	Step *simulate.Step
	// Previous is the definition of the name before it, or nil.
	Previous *Definition
	// Readers are the later steps that name it before the next definition.
	Readers []*simulate.Step

	place int
}

// IsResult reports whether it is a registered result, not a fact or a variable from a file.
func (d *Definition) IsResult() bool { return d.Step.Register == d.Name }

// Holds is the condition under which a host gets the definition.
func (d *Definition) Holds() *logic.Cond {
	switch {
	case d.Step.Skip == simulate.ByTags:
		return logic.False
	case d.IsResult():
		return d.Step.Reached
	}
	return d.Step.When
}

// MayBeSkipped reports whether a host can reach the step and skip it.
func (d *Definition) MayBeSkipped() bool {
	step := d.Step
	if step.RunOnce {
		return !logic.Implies(step.Reached, step.Guard)
	}
	return !logic.Implies(step.Reached, step.When)
}

// Flow is the definitions of one timeline.
type Flow struct {
	// Steps are those that hosts reach, run or skipped, in order.
	Steps []*simulate.Step

	place map[*simulate.Step]int
	// ofName has the definitions of each name, the latest first once all are found.
	ofName    map[string][]*Definition
	latest    map[string]*Definition
	stored    map[*simulate.Step]*Definition
	misplaced map[string]*simulate.Step
}

// Of finds the definitions of a timeline.
func Of(t *simulate.Timeline) *Flow {
	f := &Flow{Steps: slices.Concat(t.Skipped, t.Steps), ofName: map[string][]*Definition{}, latest: map[string]*Definition{}, stored: map[*simulate.Step]*Definition{}}
	slices.SortStableFunc(f.Steps, func(a, b *simulate.Step) int { return a.Index - b.Index })
	f.place, f.misplaced = make(map[*simulate.Step]int, len(f.Steps)), map[string]*simulate.Step{}
	for place, step := range f.Steps {
		f.place[step] = place
		for _, use := range step.Uses() {
			if !isOfOwnResult(use) && step.Skip != simulate.ByTags {
				f.noteRead(use.Name, step)
			}
		}
		// These include what is read through another variable.
		for _, read := range step.Reads {
			if read.Result != nil {
				f.noteRead(read.Result.Name, step)
			}
		}
		if name := step.MisplacedRegister(); name != "" {
			f.misplaced[name] = step
		}
		for _, name := range step.WouldSet() {
			d := &Definition{Name: name, Step: step, Previous: f.latest[name], place: place}
			if f.latest[name], f.ofName[name] = d, append(f.ofName[name], d); d.IsResult() {
				f.stored[step] = d
			}
		}
	}
	for _, definitions := range f.ofName {
		slices.Reverse(definitions)
	}
	return f
}

func isOfOwnResult(use simulate.Use) bool {
	return use.Part == simulate.InVerdict && use.Name == use.Step.Register
}

func (f *Flow) noteRead(name string, reader *simulate.Step) {
	if d := f.latest[name]; d != nil && (len(d.Readers) == 0 || d.Readers[len(d.Readers)-1] != reader) {
		d.Readers = append(d.Readers, reader)
	}
}

// ResultOf returns what a step registers, or nil.
func (f *Flow) ResultOf(step *simulate.Step) *Definition { return f.stored[step] }

// Uses yields every use of a variable by a step that tags do not leave out.
func (f *Flow) Uses() iter.Seq[simulate.Use] {
	return func(yield func(simulate.Use) bool) {
		for _, step := range f.Steps {
			for _, use := range step.Uses() {
				if step.Skip != simulate.ByTags && (step.Skip == simulate.NotSkipped || use.Part == simulate.InWhen) && !yield(use) {
					return
				}
			}
		}
	}
}

// Reads yields every read of a result, with the step that reads.
func (f *Flow) Reads() iter.Seq2[*simulate.Step, simulate.Read] {
	return func(yield func(*simulate.Step, simulate.Read) bool) {
		for _, step := range f.Steps {
			for _, read := range step.Reads {
				if read.Result != nil && !yield(step, read) {
					return
				}
			}
		}
	}
}

// Defines reports whether any step sets a name, before or after its uses.
func (f *Flow) Defines(name string) bool { return f.latest[name] != nil }

// Before lists the definitions that come before a use, the latest first.
func (f *Flow) Before(use simulate.Use) []*Definition {
	all, place := f.ofName[use.Name], f.place[use.Step]
	return all[sort.Search(len(all), func(i int) bool { return all[i].place < place }):]
}

// Reaching lists the definitions that a use may see, the latest first, and
// reports whether it is sure to see one of them.
func (f *Flow) Reaching(use simulate.Use) (reaching []*Definition, sure bool) {
	if isOfOwnResult(use) {
		return []*Definition{f.stored[use.Step]}, true
	}
	open := append(make([]*logic.Cond, 0, maxReaching+2), use.Step.Reached)
	for _, d := range f.Before(use) {
		if len(reaching) == maxReaching {
			break
		}
		if !logic.Possible(append(open, d.Holds())...) {
			continue
		}
		reaching = append(reaching, d)
		if open = append(open, logic.Not(d.Holds())); !logic.Possible(open...) {
			return reaching, true
		}
	}
	return reaching, false
}

// Hidden returns the result that a step replaces before anything has read it, or nil.
func (f *Flow) Hidden(by *simulate.Step) *Definition {
	if f.stored[by] == nil {
		return nil
	}
	for d := f.stored[by].Previous; d != nil && d.IsResult() && len(d.Readers) == 0; d = d.Previous {
		if d.Step.Skip == simulate.NotSkipped {
			return d
		}
	}
	return nil
}

// Evaluated is the condition under which an expression gets as far as a read:
// in `a and result.changed`, that a holds.
func Evaluated(reader *simulate.Step, read simulate.Read) *logic.Cond {
	var ways []*logic.Cond
	for _, use := range reader.Uses() {
		if use.Pos == read.Pos && use.Name == read.Result.Name {
			ways = append(ways, use.When())
		}
	}
	if ways == nil {
		return logic.True // it is read through another variable
	}
	return logic.Or(ways...)
}

// Misplaced returns the step that would register a name if its `register` were indented rightly, or nil.
func (f *Flow) Misplaced(name string) *simulate.Step { return f.misplaced[name] }

// NamesBefore lists the names of the results that are registered before a step.
func (f *Flow) NamesBefore(reader *simulate.Step) (names []string) {
	for _, step := range f.Steps[:f.place[reader]] {
		if step.Register != "" {
			names = append(names, step.Register)
		}
	}
	return names
}

// Includes yields each dynamic include, with the steps that it leads to.
func (f *Flow) Includes() iter.Seq2[*simulate.Inclusion, []*simulate.Step] {
	var includes []*simulate.Inclusion
	inside := map[*simulate.Step][]*simulate.Step{}
	for _, step := range f.Steps {
		for via := step.Via; via != nil; via = via.Parent {
			if via.Step == nil {
				continue
			}
			if inside[via.Step] == nil {
				includes = append(includes, via)
			}
			inside[via.Step] = append(inside[via.Step], step)
		}
	}
	return func(yield func(*simulate.Inclusion, []*simulate.Step) bool) {
		for _, include := range includes {
			if !yield(include, inside[include.Step]) {
				return
			}
		}
	}
}

// maxReaching bounds the work for a name, such as `result`, that hundreds of tasks register.
const maxReaching = 6
