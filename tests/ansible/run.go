package ansible

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// Status is how a task ended on a host.
type Status string

// The statuses. A failure under ignore_errors or in a rescued block is Failed too.
const (
	OK          Status = "ok"
	Changed     Status = "changed"
	Failed      Status = "failed"
	Skipped     Status = "skipped"
	Unreachable Status = "unreachable"
)

// Result is the outcome of one task on one host.
type Result struct {
	Play   string
	Task   string // its name without the role's, or its action if it has none
	Action string
	Host   string
	Status Status
	Data   map[string]any // what register would hold
}

// Get returns the value at a dotted path such as "holds.0.name", or nil.
// Numbers are float64.
func (r Result) Get(path string) any {
	var value any = r.Data
	for key := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// Text returns the value at a path as text: JSON unless it is a string, and
// empty if it is missing.
func (r Result) Text(path string) string {
	switch value := r.Get(path).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		data, _ := json.Marshal(value) // It came from JSON.
		return string(data)
	}
}

// Msg returns the result's message.
func (r Result) Msg() string { return r.Text("msg") }

// Decode fills a struct from the result's data.
func (r Result) Decode(t testing.TB, into any) {
	t.Helper()
	data, _ := json.Marshal(r.Data) // It came from JSON.
	if err := json.Unmarshal(data, into); err != nil {
		t.Fatalf("decoding %s: %v", r, err)
	}
}

// Want ends the test unless the result has the status and its message holds
// every phrase.
func (r Result) Want(t testing.TB, status Status, phrases ...string) Result {
	t.Helper()
	if r.Status != status {
		t.Fatalf("want %s, got %s", status, r)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Msg(), phrase) {
			t.Fatalf("want %q in the message of %s", phrase, r)
		}
	}
	return r
}

func (r Result) String() string {
	data, _ := json.Marshal(r.Data) // It came from JSON.
	return fmt.Sprintf("%s: task %q on %s: %s", r.Status, r.Task, r.Host, data)
}

// Run is a finished ansible-playbook.
type Run struct {
	ExitCode int    // -1 if it was killed
	Output   string // standard output and error
	Results  []Result

	t testing.TB
}

// MustSucceed ends the test unless ansible-playbook exited with 0.
func (r *Run) MustSucceed() *Run {
	r.t.Helper()
	if r.ExitCode != 0 {
		r.t.Fatalf("ansible-playbook exited with %d:\n%s", r.ExitCode, r.Output)
	}
	return r
}

// MustFail ends the test unless ansible-playbook failed and printed every phrase.
func (r *Run) MustFail(phrases ...string) *Run {
	r.t.Helper()
	if r.ExitCode == 0 {
		r.t.Fatalf("ansible-playbook should have failed:\n%s", r.Output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Output, phrase) {
			r.t.Fatalf("want %q in the output:\n%s", phrase, r.Output)
		}
	}
	return r
}

// Task returns the only result of the named task.
func (r *Run) Task(name string) Result {
	r.t.Helper()
	return r.only(fmt.Sprintf("task %q", name), func(result Result) bool { return result.Task == name })
}

// TaskOn returns the only result of the named task on a host.
func (r *Run) TaskOn(host, name string) Result {
	r.t.Helper()
	return r.only(fmt.Sprintf("task %q on %s", name, host), func(result Result) bool {
		return result.Task == name && result.Host == host
	})
}

// Last returns the last result, which is the failure in a run that stopped at one.
func (r *Run) Last() Result {
	r.t.Helper()
	if len(r.Results) == 0 {
		r.t.Fatalf("no task ran:\n%s", r.Output)
	}
	return r.Results[len(r.Results)-1]
}

// Where returns the results that match, in run order.
func (r *Run) Where(match func(Result) bool) []Result {
	var found []Result
	for _, result := range r.Results {
		if match(result) {
			found = append(found, result)
		}
	}
	return found
}

// Changes returns the results that changed a host.
func (r *Run) Changes(host string) []Result {
	return r.Where(func(result Result) bool { return result.Host == host && result.Status == Changed })
}

func (r *Run) only(what string, match func(Result) bool) Result {
	r.t.Helper()
	found := r.Where(match)
	if len(found) != 1 {
		r.t.Fatalf("want one result of %s, got %d:\n%s", what, len(found), r.Output)
	}
	return found[0]
}
