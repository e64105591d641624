//go:build e2e

package jinja

import (
	"bytes"
	"encoding/json"
	"flag"
	"os/exec"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

var (
	expressionCount = flag.Int("expressions", 1000, "how many expressions to compare with Ansible; half as many templates are added")
	firstSeed       = flag.Uint64("seed", 1, "the seed of the generator")
)

type ansibleAnswer struct{ Value, Error string }

func askAnsible(t *testing.T, cases []generated) []ansibleAnswer {
	t.Helper()
	batch, err := json.Marshal(map[string]any{"Variables": generatedVariables, "Cases": cases})
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	python := exec.CommandContext(t.Context(), need.Tool(t, "ansible-newest/bin/python"), "testdata/oracle.py")
	python.Stdin, python.Stderr = bytes.NewReader(batch), &stderr
	output, err := python.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var answers []ansibleAnswer
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(cases) {
		t.Fatalf("%d answers to %d cases: %v", len(answers), len(cases), err)
	}
	return answers
}

func TestKnownValuesAreAnsibles(t *testing.T) {
	g := newGenerator(*firstSeed)
	var cases []generated
	for i := range *expressionCount {
		if cases = append(cases, g.expression()); i%2 == 0 {
			cases = append(cases, g.template())
		}
	}
	var values, known, failures, lenient int
	env := generatedEnv()
	for i, answer := range askAnsible(t, cases) {
		got := cases[i].evaluate(env)
		if answer.Error == "" {
			values++
		}
		switch {
		case Known(got) && answer.Error != "":
			// An operation that is unknown here may raise, though its result is not used.
			lenient++
			t.Logf("a value where Ansible raises: %s %q\n got %s\nwant %.200s", cases[i].Kind, cases[i].Text, repr(got), answer.Error)
		case Known(got) && repr(got) == answer.Value:
			known++
		case asFailure(got) != nil && answer.Error != "":
			failures++
		case Known(got) || asFailure(got) != nil:
			t.Errorf("%s %q\n got %s\nwant %s", cases[i].Kind, cases[i].Text, describe(got), answer.Value)
		}
	}
	t.Logf("%d cases: of Ansible's %d values, %d are known here; of its %d errors, %d are failures here and %d have a value",
		len(cases), values, known, len(cases)-values, failures, lenient)
	// Unknown is never wrong, so agreement alone would prove little.
	if known*100 < values*90 {
		t.Errorf("only %d of %d values are known", known, values)
	}
	if lenient*100 > len(cases) {
		t.Errorf("%d cases have a value where Ansible raises", lenient)
	}
}
