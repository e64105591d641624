//go:build e2e

package playbook

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/lint/internal/source"
)

const askAnsible = `
import json, sys
from ansible.parsing.splitter import parse_kv
def answer(case):
    try:
        return parse_kv(case["Text"], check_raw=case["FreeForm"])
    except Exception:
        return None
print(json.dumps([answer(case) for case in json.load(sys.stdin)]))
`

func TestParseKVAgreesWithAnsible(t *testing.T) {
	pieces := []string{" ", " ", " ", " ", "\n", "a", "b=", "c=d", "chdir=", "=", `\=`, `"`, `'`, `"x y"`, `\"`, `\n`, `\\`, " \\\n",
		"{{ v }}", "{{ f('a b') }}", "{% if a %}", "{{", "}}", "é", `\x41`}
	type question struct {
		Text     string
		FreeForm bool
	}
	random := rand.New(rand.NewPCG(1, 2))
	questions := make([]question, 5000)
	for i := range questions {
		for range 1 + random.IntN(8) {
			questions[i].Text += pieces[random.IntN(len(pieces))]
		}
		questions[i].FreeForm = i%2 == 0
	}
	input, _ := json.Marshal(questions)
	python := exec.Command(need.Tool(t, "ansible-newest/bin/python"), "-c", askAnsible)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	var answers []map[string]string
	if err != nil || json.Unmarshal(output, &answers) != nil || len(answers) != len(questions) {
		t.Fatalf("Ansible gave no answers: %v", err)
	}
	// White space between the words of free text means nothing.
	words := func(text string) string {
		return strings.Join(strings.Fields(text), " ")
	}
	for i, q := range questions {
		args, err := ParseKV(q.Text, source.Pos{}, q.FreeForm)
		got, want := map[string]string{}, map[string]string{}
		for name, value := range args {
			got[words(name)] = words(value.Text())
		}
		for name, value := range answers[i] {
			want[words(name)] = words(value)
		}
		maps.DeleteFunc(want, func(name, value string) bool { return name == FreeForm && value == "" })
		if (err != nil) != (answers[i] == nil) || !maps.Equal(got, want) {
			t.Errorf("%+q: got %q, %v; Ansible has %q", q.Text, got, err, answers[i])
		}
	}
}
