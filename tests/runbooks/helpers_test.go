//go:build e2e

package runbooks

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/tests/ansible"
)

type vars = map[string]any

const local = `
[all:vars]
ansible_connection=local
ansible_python_interpreter="{{ ansible_playbook_python }}"
`

func with[V any](base, more map[string]V) map[string]V {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}

// journal is a file in which the user's steps say that they ran.
type journal string

func newJournal(t *testing.T) journal { return journal(filepath.Join(t.TempDir(), "journal")) }

// task returns a task that writes "HOST:what".
func (j journal) task(what string) string {
	return fmt.Sprintf("- name: %[1]s\n  raw: echo {{ inventory_hostname }}:%[1]s >> %[2]s\n", what, j)
}

// take returns the entries and empties the journal.
func (j journal) take() []string {
	text, _ := os.ReadFile(string(j))
	os.Remove(string(j))
	return strings.Fields(string(text))
}

// want checks the entries since the last call. Those in one stage may come in any order.
func (j journal) want(t *testing.T, stages ...string) {
	t.Helper()
	got := j.take()
	var want []string
	for _, stage := range stages {
		entries := slices.Sorted(strings.FieldsSeq(stage))
		if end := len(want) + len(entries); end <= len(got) {
			slices.Sort(got[len(want):end])
		}
		want = append(want, entries...)
	}
	if diff := cmp.Diff(strings.Join(want, " "), strings.Join(got, " ")); diff != "" {
		t.Fatalf("the steps that ran (-want +got):\n%s", diff)
	}
}

// refusal is a change to good input, and what the runbook must then say.
type refusal struct {
	vars      vars
	inventory string
	files     map[string]string
	args      []string
	says      []string
}

// testRefusals checks that none of the cases runs a step.
func testRefusals(t *testing.T, runbook string, good ansible.Playbook, j journal, cases map[string]refusal) {
	for i, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			c, p := cases[name], good
			p.Vars, p.Files, p.Args = with(good.Vars, c.vars), with(good.Files, c.files), c.args
			maps.DeleteFunc(p.Vars, func(_ string, value any) bool { return value == nil })
			if c.inventory != "" {
				p.Inventory = c.inventory + local
			}
			ansible.Play(t, Setup{Newest: i%2 == 1}.Runbook(t, runbook, p)).MustFail(c.says...)
			j.want(t)
		})
	}
}
