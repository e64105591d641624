//go:build e2e

package incidents

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

type vars = map[string]any

// project returns a run in a copy of a folder of testdata, with its inventory.
func project(t *testing.T, folder, playbook string) ansible.Playbook {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(filepath.Join("testdata", folder))
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	inventory := files["inventory.ini"]
	delete(files, "inventory.ini")
	return ansible.Playbook{Path: playbook, Inventory: inventory, Files: files}
}

// with returns p with more variables and arguments.
func with(p ansible.Playbook, more vars, args ...string) ansible.Playbook {
	merged := vars{}
	maps.Copy(merged, p.Vars)
	maps.Copy(merged, more)
	p.Vars, p.Args = merged, slices.Concat(p.Args, args)
	return p
}

// mustBeReported checks that the linter, by default, reports the rules for a broken playbook.
func mustBeReported(t *testing.T, folder, playbook string, rules ...string) {
	t.Run("lint", func(t *testing.T) {
		cmd := exec.Command(need.Built(t, "interlock"), "lint", "--format", "json", "-i", "inventory.ini", playbook)
		cmd.Dir = t.TempDir()
		if err := os.CopyFS(cmd.Dir, os.DirFS(filepath.Join("testdata", folder))); err != nil {
			t.Fatal(err)
		}
		output, err := cmd.Output()
		var report struct{ Findings []struct{ Rule string } }
		if unreadable := json.Unmarshal(output, &report); unreadable != nil || cmd.ProcessState.ExitCode() != 1 {
			t.Fatalf("want findings, got %v:\n%s", errors.Join(err, unreadable), output)
		}
		for _, rule := range rules {
			if !slices.Contains(report.Findings, struct{ Rule string }{rule}) {
				t.Errorf("%s is not reported:\n%s", rule, output)
			}
		}
	})
}

// awaitTask waits until a running playbook has a result of the task on n hosts.
func awaitTask(t *testing.T, process *ansible.Process, task string, n int) {
	t.Helper()
	deadline := time.After(10 * time.Minute) // as long as a whole run may take
	for len(slices.DeleteFunc(process.Results(), func(r ansible.Result) bool { return r.Task != task })) < n {
		select {
		case <-process.Done():
			t.Fatalf("the run ended before %q:\n%s", task, process.Wait().Output)
		case <-deadline:
			process.Kill()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func mustNotChange(t *testing.T, run *ansible.Run, hosts ...*lab.Host) {
	t.Helper()
	for _, host := range hosts {
		if changes := run.Changes(host.Name); len(changes) > 0 {
			t.Fatalf("%s changed: %v", host.Name, changes)
		}
	}
}

func startUnit(t *testing.T, host *lab.Host, name, command string) {
	t.Helper()
	host.Put(t, "/etc/systemd/system/"+name+".service",
		"[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart="+command+"\nRestart=always\n[Install]\nWantedBy=multi-user.target\n", 0o644)
	host.Run(t, "systemctl enable --now "+name)
}

func isActive(host *lab.Host, unit string) bool {
	_, err := host.Try("systemctl is-active " + unit)
	return err == nil
}
