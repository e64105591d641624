// Package ansible runs the real ansible-playbook for a test and returns each
// task's result. On its own it runs against localhost; tests/lab points it at
// hosts over ssh.
package ansible

import (
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
)

//go:embed results.py
var callback string

// The default interval of 1 ms keeps a core busy while a task waits.
const config = "[defaults]\ninternal_poll_interval = 0.02\n"

// Playbook describes one call of ansible-playbook. Modules come from
// dist/library, and facts are gathered only by plays that ask for them.
type Playbook struct {
	// Give one of Tasks, Text and Path.
	Tasks string // a YAML list of tasks, run as one play on all hosts
	Text  string // a whole playbook
	Path  string // a playbook's file, or its name in a collection

	Inventory string            // INI text; localhost with a local connection if empty
	Files     map[string]string // written beside the playbook, in the working directory
	Vars      map[string]any    // extra variables
	Args      []string          // such as --check or --limit
	Env       []string          // NAME=value, overriding the defaults
	Newest    bool              // the newest ansible-core instead of the one on the PATH
	Timeout   time.Duration     // ten minutes if zero
	Wrapper   []string          // a command that runs ansible-playbook, such as nsenter
}

// Play runs a playbook to its end. A failed task does not fail the test: see
// [Run.MustSucceed].
func Play(t testing.TB, p Playbook) *Run {
	t.Helper()
	return Start(t, p).Wait()
}

// Process is an ansible-playbook that is still running.
type Process struct {
	t       testing.TB
	dir     string
	cmd     *exec.Cmd
	timeout time.Duration
	done    chan struct{}
	kill    sync.Once
}

// Start starts a playbook. It is killed at the end of the test at the latest.
func Start(t testing.TB, p Playbook) *Process {
	t.Helper()
	dir := t.TempDir()
	argv := slices.Concat(p.Wrapper, []string{program(t, p.Newest)}, p.write(t, dir), p.Args)
	output, err := os.Create(filepath.Join(dir, outputFile))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	cmd.Env = append(environment(t, dir), p.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	process := &Process{t: t, dir: dir, cmd: cmd, timeout: p.Timeout, done: make(chan struct{})}
	if process.timeout == 0 {
		process.timeout = 10 * time.Minute
	}
	go func() {
		_ = cmd.Wait() // The exit code is part of the Run.
		close(process.done)
	}()
	t.Cleanup(process.Kill)
	return process
}

// Done is closed when ansible-playbook has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends ansible-playbook and its process group with SIGKILL. A module that
// already runs on a remote host goes on.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		p.kill.Do(func() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) })
		<-p.done
	}
}

// Wait waits for the end of the run.
func (p *Process) Wait() *Run {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(p.timeout):
		p.Kill()
		p.t.Fatalf("ansible-playbook still ran after %s:\n%s", p.timeout, p.read(outputFile))
	}
	return &Run{t: p.t, ExitCode: p.cmd.ProcessState.ExitCode(), Output: p.read(outputFile), Results: p.Results()}
}

// Results returns the results so far.
func (p *Process) Results() []Result {
	p.t.Helper()
	var results []Result
	for line := range strings.Lines(p.read(resultsFile)) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		var result Result
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			p.t.Fatalf("reading the result %s: %v", line, err)
		}
		results = append(results, result)
	}
	return results
}

const (
	outputFile  = ".output"
	resultsFile = ".results"
)

func (p *Process) read(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		p.t.Fatal(err)
	}
	return string(data)
}

func program(t testing.TB, newest bool) string {
	t.Helper()
	if newest {
		return need.Tool(t, "ansible-newest/bin/ansible-playbook")
	}
	return need.Command(t, "ansible-playbook")
}

// write puts the playbook's files in dir and returns the arguments that name them.
func (p Playbook) write(t testing.TB, dir string) []string {
	t.Helper()
	if p.Tasks != "" {
		p.Text = "- hosts: all\n  tasks:\n    " + strings.ReplaceAll(p.Tasks, "\n", "\n    ") + "\n"
	}
	if p.Inventory == "" {
		p.Inventory = `localhost ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"`
	}
	files := map[string]string{"ansible.cfg": config, "inventory.ini": p.Inventory, ".callbacks/results.py": callback}
	if p.Path == "" {
		p.Path = "playbook.yml"
		files[p.Path] = p.Text
	}
	args := []string{"-i", "inventory.ini", p.Path}
	if len(p.Vars) > 0 {
		vars, err := json.Marshal(p.Vars)
		if err != nil {
			t.Fatal(err)
		}
		files[".vars.json"] = string(vars)
		args = append(args, "-e", "@.vars.json")
	}
	for _, set := range []map[string]string{files, p.Files} {
		for name, content := range set {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return args
}

// environment keeps the user's own Ansible settings out of the run.
func environment(t testing.TB, dir string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ANSIBLE_") })
	return append(env,
		"LC_ALL=C.UTF-8",
		"INTERLOCK_RESULTS="+filepath.Join(dir, resultsFile),
		"ANSIBLE_CONFIG="+filepath.Join(dir, "ansible.cfg"),
		"ANSIBLE_HOME="+filepath.Join(dir, ".ansible"),
		"ANSIBLE_CALLBACK_PLUGINS="+filepath.Join(dir, ".callbacks"),
		"ANSIBLE_LIBRARY="+filepath.Join(need.Checkout(t), "dist", "library"),
		"ANSIBLE_GATHERING=explicit",
		"ANSIBLE_PIPELINING=true",
		"ANSIBLE_NOCOLOR=true",
	)
}
