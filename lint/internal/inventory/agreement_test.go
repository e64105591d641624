//go:build e2e

package inventory

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/lint/internal/source"
)

var (
	rounds = flag.Int("rounds", 100, "how many inventories and patterns to compare with Ansible")
	seed   = flag.Uint64("seed", 1, "the seed of the first one")
)

// question and answer are what testdata/oracle.py reads and writes.
type question struct {
	Dir      string      `json:"dir"`
	Sources  []string    `json:"sources"`
	Playbook string      `json:"playbook"`
	Queries  [][2]string `json:"queries"`
	files    tree
}

type answer struct {
	Error, Listing string
	Matches        []struct {
		Error string
		Hosts []string
	}
}

// forEachAnsible puts the questions to the oldest and the newest ansible-core.
func forEachAnsible(t *testing.T, questions []question, check func(t *testing.T, q question, a answer, inv *Inventory)) {
	oracle, err := filepath.Abs("testdata/oracle.py")
	must(t, err)
	root := t.TempDir()
	for i := range questions {
		questions[i].Dir = filepath.Join(root, fmt.Sprint(i))
		must(t, os.Mkdir(questions[i].Dir, 0o755))
		writeTree(t, questions[i].Dir, questions[i].files)
	}
	input, err := json.Marshal(questions)
	must(t, err)
	for _, version := range []string{"oldest", "newest"} {
		t.Run(version, func(t *testing.T) {
			var log bytes.Buffer
			cmd := exec.CommandContext(t.Context(), pythonOf(t, version), oracle)
			cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir())
			cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &log
			output, err := cmd.Output()
			if err != nil {
				t.Fatalf("%v\n%s", err, &log)
			}
			var answers []answer
			must(t, json.Unmarshal(output, &answers))
			for i, q := range questions {
				t.Chdir(q.Dir)
				inv := Load(source.NewFiles(), q.Sources)
				if q.Playbook != "" {
					inv = inv.ForPlaybook(q.Playbook)
				}
				if check(t, q, answers[i], inv); t.Failed() {
					t.Fatalf("seed %d, sources %q, playbook %q, files:\n%s", *seed+uint64(i), q.Sources, q.Playbook, q.shown())
				}
			}
		})
	}
}

func pythonOf(t *testing.T, version string) string {
	if version == "newest" {
		return need.Tool(t, "ansible-newest/bin/python3")
	}
	need.Command(t, "/usr/bin/ansible-inventory")
	return "/usr/bin/python3"
}

func (q question) shown() string {
	var out strings.Builder
	for name, text := range q.files {
		fmt.Fprintf(&out, "==> %s\n%s\n", name, text)
	}
	return out.String()
}

// decoded keeps numbers as text, so that 1 and 1.0 differ.
func decoded(t *testing.T, listing string) map[string]map[string]any {
	decoder := json.NewDecoder(strings.NewReader(listing))
	decoder.UseNumber()
	var groups map[string]map[string]any
	must(t, decoder.Decode(&groups))
	delete(groups["_meta"], "profile") // The oldest lacks it.
	return groups
}

func TestInventoriesAgreeWithAnsible(t *testing.T) {
	questions := make([]question, *rounds)
	for i := range questions {
		questions[i] = newGenerator(*seed + uint64(i)).inventory()
	}
	listed := 0
	forEachAnsible(t, questions, func(t *testing.T, q question, a answer, inv *Inventory) {
		if problems := inv.files.Problems(); a.Error != "" || len(problems) > 0 {
			if a.Error == "" || len(problems) == 0 {
				t.Errorf("Ansible's error is %q, and the problems are %v", a.Error, problems)
			}
			return
		}
		listed++
		want := decoded(t, a.Listing)
		if diff := cmp.Diff(want, decoded(t, listing(t, inv))); diff != "" {
			t.Errorf("-Ansible +Interlock:\n%s", diff)
		}
		writeTree(t, q.Dir, tree{"saved/list.json": a.Listing})
		if diff := cmp.Diff(want, decoded(t, listing(t, clean(t, Load(source.NewFiles(), []string{"saved"})))), anyOrder); diff != "" {
			t.Errorf("-Ansible +its saved listing, read back:\n%s", diff)
		}
	})
	t.Logf("%d of %d answers were listings, the others refusals", listed, 2*len(questions))
	if !t.Failed() && listed > 0 && listed < len(questions) {
		t.Error("too many generated inventories are invalid")
	}
}

var anyOrder = cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) })

// runsOnAfterIPv6 matches what the oldest Ansible, by a fault since mended,
// takes for one address.
var runsOnAfterIPv6 = regexp.MustCompile(`^fe80::1[^,]+$`)

func TestPatternsAgreeWithAnsible(t *testing.T) {
	const perInventory = 10
	questions := make([]question, max(*rounds/perInventory, 30))
	for i := range questions {
		questions[i] = newGenerator(*seed + uint64(i)).patterns(perInventory)
	}
	forEachAnsible(t, questions, func(t *testing.T, q question, a answer, inv *Inventory) {
		expect(t, "Ansible's error", a.Error, "")
		for i, want := range a.Matches {
			if strings.HasSuffix(t.Name(), "/oldest") && slices.ContainsFunc(q.Queries[i][:], runsOnAfterIPv6.MatchString) {
				t.Logf("the oldest is not asked about %q", q.Queries[i])
				continue
			}
			got, err := inv.ListHosts(q.Queries[i][0], q.Queries[i][1])
			if (err != nil) != (want.Error != "") || !slices.Equal(got, want.Hosts) {
				t.Errorf("pattern and limit %q: got %v, %v; Ansible gives %v", q.Queries[i], got, err, want)
			}
		}
	})
}
