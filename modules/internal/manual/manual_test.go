package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/modules/spec"
)

func TestReferenceIsCurrent(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(need.Checkout(t), ReferenceDir, "*"))
	if err != nil {
		t.Fatal(err)
	}
	onDisk := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if header, _, _ := strings.Cut(string(text), "\n"); strings.Contains(header, "modules/spec") { // the rest are the linter's
			onDisk[filepath.Base(path)] = string(text)
		}
	}
	if diff := cmp.Diff(onDisk, Reference()); diff != "" {
		t.Errorf("%s is stale: run `make docs` (-on disk +declared)\n%s", ReferenceDir, diff)
	}
}

func TestDeclarationsStayText(t *testing.T) {
	type rule struct {
		Match string `option:"match,required" doc:"Such as \"a|(b)\", for <name>."`
	}
	type options struct {
		Rules []rule `option:"rules" aliases:"rule" doc:"See \"match\"."`
		Wait  bool   `option:"wait" default:"false" env:"A,B" doc:"Whether to wait."`
	}
	m := spec.Module{Name: "sample", Options: options{}, Examples: `- sample: {rules: [{match: '\d"""'}]}`}
	python, err := AnsibleDoc(m)
	if err != nil {
		t.Fatal(err)
	}
	for text, phrases := range map[string][]string{
		page(m): {
			"| `rules` | list of dict |  | See `match`. Also called `rule`. |",
			"| `rules[].match` | str | required | Such as `a\\|(b)`, for \\<name>. |",
			"| `wait` | bool | `false` | Whether to wait. If not given, it is read from `A` or `B` on the host. |",
		},
		python: {"See C(match).", "Such as `a|(b)`", "default: false\n", `- interlock.cluster.sample: {rules: [{match: '\\d\"\"\"'}]}`},
	} {
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				t.Errorf("want %s in:\n%s", phrase, text)
			}
		}
	}
}
