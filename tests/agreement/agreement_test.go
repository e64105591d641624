//go:build e2e

package agreement

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/internal/need"
)

var (
	playbooks = flag.Uint64("playbooks", 24, "how many playbooks to generate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first one")
	oldestToo = flag.Bool("oldest", false, "also count the playbooks that the oldest Ansible runs as planned")
)

// project is site.yml with all that it needs. The file "args" has a command-line argument a line.
type project struct {
	*txtar.Archive
	// open says that some conditions are not fixed.
	open bool
	// chained says that a handler notifies another. After that, Ansible's hosts may fall out of step.
	chained bool
}

func (p project) String() string { return string(txtar.Format(p.Archive)) }

func (p project) file(name string) string {
	for _, file := range p.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

func (p project) args() []string {
	return append(strings.Fields(cmp.Or(p.file("args"), "-i inventory.ini")), "site.yml")
}

func (p project) write(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, txtar.Write(p.Archive, dir))
	return dir
}

// step is a task, named by its file and line, and the hosts that run it together.
type step struct {
	Place   string
	Hosts   []string
	Certain bool
}

func (p project) line(place string) string {
	path, number, _ := strings.Cut(place, ":")
	for i, line := range strings.Split(p.file(path), "\n") {
		if fmt.Sprint(i+1) == number {
			return strings.TrimLeft(line, " -")
		}
	}
	return ""
}

func (p project) show(steps []step) (lines []string) {
	for _, s := range steps {
		name, _, _ := strings.Cut(strings.TrimPrefix(p.line(s.Place), "{name: "), ",")
		line := fmt.Sprintf("%s %s @ %s", s.Place, name, strings.Join(s.Hosts, " "))
		if !s.Certain {
			line += " ?"
		}
		lines = append(lines, line)
	}
	return lines
}

// plan leaves out meta tasks, of which a run reports no result.
func (p project) plan(t *testing.T, dir string) (steps []step) {
	var log strings.Builder
	cmd := exec.Command(need.Built(t, "interlock"), append([]string{"plan", "--format", "json"}, p.args()...)...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &log, append(os.Environ(), "INTERLOCK_DEBUG=1")
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("interlock plan: %v\n%s\n%s", err, &log, p)
	}
	var plan struct {
		Steps []struct {
			step
			Path string
			Line int
		}
	}
	must(t, json.Unmarshal(output, &plan))
	for _, s := range plan.Steps {
		if s.Place = fmt.Sprint(s.Path, ":", s.Line); !strings.Contains(p.line(s.Place), "meta: ") {
			steps = append(steps, s.step)
		}
	}
	return steps
}

// disagreement says how a plan fails to describe a run, or gives "".
func (p project) disagreement(plan, ran []step) string {
	diff := gocmp.Diff(p.show(ran), p.show(plan))
	if !p.open && (!p.chained || slices.ContainsFunc(plan, func(s step) bool { return !s.Certain })) {
		return diff
	}
	for _, s := range slices.Concat(plan, ran) {
		for _, host := range s.Hosts {
			if !covers(onHost(plan, host), onHost(ran, host)) {
				return "on " + host + ":\n" + diff
			}
		}
	}
	return ""
}

func onHost(steps []step, host string) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !slices.Contains(s.Hosts, host) })
}

// covers reports whether leaving out uncertain steps can make the plan into the run.
func covers(plan, ran []step) bool {
	// done[n] says that the plan so far can account for the first n steps of the run.
	done := make([]bool, len(ran)+1)
	done[0] = true
	for _, s := range plan {
		for n := len(ran); n >= 0; n-- {
			done[n] = done[n] && !s.Certain || n > 0 && done[n-1] && ran[n-1].Place == s.Place
		}
	}
	return done[len(ran)]
}

func TestGeneratedPlaybooks(t *testing.T) {
	t.Parallel()
	newest := startAnsible(t, "newest")
	var oldest *ansible
	if *oldestToo {
		oldest = startAnsible(t, "oldest")
	}
	var steps, open, outOfStep, likeOldest int
	for seed := *firstSeed; seed < *firstSeed+*playbooks; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := generate(seed)
			dir := p.write(t)
			ran, err := newest.run(t, p, dir)
			if err != nil {
				t.Fatalf("%v\n%s", err, p)
			}
			plan := p.plan(t, dir)
			if diff := p.disagreement(plan, ran); diff != "" {
				t.Errorf("-ran +plan %s\n%s", diff, p)
			}
			if steps += len(ran); p.open {
				open++
			} else if !slices.Equal(p.show(plan), p.show(ran)) {
				outOfStep++
			}
			if oldest == nil {
				return
			}
			if ran, err = oldest.run(t, p, dir); err != nil {
				t.Log(err)
			} else if diff := p.disagreement(plan, ran); diff != "" {
				t.Logf("the oldest Ansible differs, -ran +plan %s\n%s", diff, p)
			} else {
				likeOldest++
			}
		})
	}
	t.Logf("%d steps ran; %d playbooks have unknown conditions; %d of the others are not equal as a whole", steps, open, outOfStep)
	if oldest != nil {
		t.Logf("the oldest Ansible runs %d as planned", likeOldest)
	}
}

// TestKeptCases proves the interpreter's test cases that start with "real-".
func TestKeptCases(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(need.Checkout(t), "lint/internal/simulate/testdata/real-*.txtar"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, release := range []string{"newest", "oldest"} {
		oracle := startAnsible(t, release)
		for _, path := range paths {
			t.Run(release+"/"+filepath.Base(path), func(t *testing.T) {
				archive, err := txtar.ParseFile(path)
				must(t, err)
				p, comment := project{Archive: archive}, string(archive.Comment)
				dir := p.write(t)
				ran, err := oracle.run(t, p, dir)
				diff := p.disagreement(p.plan(t, dir), ran)
				if err != nil {
					diff = err.Error()
				}
				if differs := release == "oldest" && strings.Contains(comment, "The oldest differs: "); differs != (diff != "") {
					t.Errorf("expected to differ: %v; -ran +plan %s", differs, diff)
				}
			})
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
