//go:build e2e

package agreement

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/internal/need"
)

var cacheDir = flag.String("answers", "", "a `folder` that keeps Ansible's answers from one run to the next")

// ansible is one release of ansible-core, waiting for playbooks.
type ansible struct {
	release   string
	questions *json.Encoder
	answers   *json.Decoder
}

func startAnsible(t *testing.T, release string) *ansible {
	python := "/usr/bin/python3"
	if release == "newest" {
		python = need.Tool(t, "ansible-newest/bin/python3")
	} else {
		need.Command(t, "/usr/bin/ansible-playbook")
	}
	cmd := exec.Command(python, "testdata/oracle.py")
	// LUCKY gives conditions a value that only a run knows.
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir(), "LUCKY=h2")
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stderr = log
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		in.Close()
		log.Close()
		if err := cmd.Wait(); err != nil {
			text, _ := os.ReadFile(log.Name())
			t.Errorf("the %s Ansible: %v\n%s", release, err, text)
		}
	})
	return &ansible{release, json.NewEncoder(in), json.NewDecoder(out)}
}

// run returns the tasks that ran, or an error if Ansible found fault with the project.
func (a *ansible) run(t *testing.T, p project, dir string) (steps []step, err error) {
	output, fresh := a.output(t, p, dir), true
	for line := range strings.Lines(output) {
		switch words := strings.Split(strings.TrimSpace(line), "\t"); words[0] {
		case "@task":
			fresh = true
		case "@ran":
			if fresh || steps[len(steps)-1].Place != words[1] {
				steps, fresh = append(steps, step{Place: words[1], Certain: true}), false
			}
			last := &steps[len(steps)-1]
			last.Hosts = append(last.Hosts, words[2])
		case "@failed":
			if !slices.ContainsFunc(intendedFailures, func(text string) bool { return strings.Contains(words[1], text) }) {
				return nil, fmt.Errorf("a task failed by accident under the %s Ansible: %s", a.release, words[1])
			}
		case "@end":
			return steps, nil
		}
	}
	return nil, fmt.Errorf("the %s Ansible did not finish:\n%s", a.release, output)
}

var intendedFailures = []string{"Failed as requested", "Assertion failed", "Hello world", "One or more items failed"}

func (a *ansible) output(t *testing.T, p project, dir string) (output string) {
	kept := filepath.Join(*cacheDir, fmt.Sprintf("%s-%x", a.release, sha256.Sum256(txtar.Format(p.Archive))))
	if data, err := os.ReadFile(kept); err == nil && *cacheDir != "" {
		return string(data)
	}
	must(t, a.questions.Encode(map[string]any{"dir": dir, "args": p.args()}))
	must(t, a.answers.Decode(&output))
	output = strings.ReplaceAll(output, dir+"/", "")
	if *cacheDir != "" {
		must(t, os.WriteFile(kept, []byte(output), 0o644))
	}
	return output
}
