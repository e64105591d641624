// Package barrier makes the parties of a run wait for each other.
//
// A [Run] holds the rules, and knows nothing of where it is kept. A [Store]
// changes one atomically and reports others' changes. A party's progress only
// ever grows, so every change is safe to repeat.
package barrier

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Run is all that is recorded of one run. Its zero value is a run that no one has touched.
type Run struct {
	// Parties is sorted. It is empty until the first arrival.
	Parties  []string            `json:"parties,omitempty"`
	Aborted  *Abort              `json:"aborted,omitempty"`
	Arrivals map[string]Progress `json:"arrivals,omitempty"`
}

// Progress is how far a party has come.
type Progress struct {
	// Step is nil for a party that finished without arriving at any.
	Step     *int      `json:"step,omitempty"`
	Finished bool      `json:"finished,omitempty"`
	At       time.Time `json:"at"`
}

// Abort says who aborted a run and why.
type Abort struct {
	Party  string    `json:"party,omitempty"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

func (a *Abort) Error() string {
	by := ""
	if a.Party != "" {
		by = " by " + a.Party
	}
	return fmt.Sprintf("the run was aborted%s at %s: %s", by, a.At.Format(time.RFC3339), a.Reason)
}

// Covers reports whether p is at least as far as goal.
func (p Progress) Covers(goal Progress) bool {
	return p.Finished || !goal.Finished && p.Step != nil && *p.Step >= *goal.Step
}

func (p Progress) String() string {
	switch {
	case p.Finished:
		return "all steps"
	case p.Step != nil:
		return fmt.Sprintf("step %d", *p.Step)
	}
	return "no step"
}

// Exists reports whether anything is recorded.
func (r *Run) Exists() bool { return len(r.Parties) > 0 || r.Aborted != nil }

// Agree refuses a list of parties that is not the run's.
func (r *Run) Agree(parties []string) error {
	parties = sortedSet(parties)
	if len(r.Parties) == 0 || len(parties) == 0 || slices.Equal(r.Parties, parties) {
		return nil
	}
	var differences []string
	if added := without(parties, r.Parties); len(added) > 0 {
		differences = append(differences, "adds "+list(added))
	}
	if dropped := without(r.Parties, parties); len(dropped) > 0 {
		differences = append(differences, "lacks "+list(dropped))
	}
	return fmt.Errorf("the parties disagree: the run began with %s, and this call %s; give the same parties everywhere, or use another name",
		list(r.Parties), strings.Join(differences, " and "))
}

// Arrive records a party's progress, unless it has come as far before.
func (r *Run) Arrive(party string, parties []string, progress Progress) error {
	if err := r.Agree(parties); err != nil {
		return err
	}
	r.Parties = sortedSet(parties)
	before := r.Arrivals[party]
	if before.Covers(progress) {
		return nil
	}
	if progress.Step == nil {
		progress.Step = before.Step
	}
	r.record(party, progress)
	return nil
}

func (r *Run) record(party string, progress Progress) {
	if r.Arrivals == nil {
		r.Arrivals = map[string]Progress{}
	}
	r.Arrivals[party] = progress
}

// maxReason cuts, rather than refuses, a reason: it is often a task's whole
// output, and the abort must not fail for that.
const maxReason = 4000

// Abort keeps the first abort, since later ones are mostly its echoes.
func (r *Run) Abort(abort Abort) {
	if r.Aborted != nil {
		return
	}
	if utf8.RuneCountInString(abort.Reason) > maxReason {
		abort.Reason = string([]rune(abort.Reason)[:maxReason]) + "..."
	}
	r.Aborted = &abort
}

// Missing lists the parties that have not come as far as goal.
func (r *Run) Missing(goal Progress) []string {
	missing := []string{}
	for _, party := range r.Parties {
		if !r.Arrivals[party].Covers(goal) {
			missing = append(missing, party)
		}
	}
	return missing
}

// Describe names some parties, each with how far it has come.
func (r *Run) Describe(parties []string) string {
	described := make([]string, len(parties))
	for i, party := range parties {
		described[i] = fmt.Sprintf("%s (has finished %s)", party, r.Arrivals[party])
	}
	return strings.Join(described, ", ")
}

// Clone returns a copy that this package's methods can change apart from r.
func (r *Run) Clone() *Run {
	return &Run{Parties: r.Parties, Aborted: r.Aborted, Arrivals: maps.Clone(r.Arrivals)}
}

// Equal reports whether a clone is unchanged.
func (r *Run) Equal(other *Run) bool {
	return r.sameHeader(other) && maps.Equal(r.Arrivals, other.Arrivals)
}

func (r *Run) sameHeader(other *Run) bool {
	return slices.Equal(r.Parties, other.Parties) && r.Aborted == other.Aborted
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func without(names, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}

func list(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
