package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/interlock/interlock/lint/internal/source"
)

type tree map[string]string

func (files tree) write(t testing.TB) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// interlock runs the command, which TestMain has put on the PATH.
func interlock(t testing.TB, dir string, args ...string) (output string, state *os.ProcessState) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "interlock", args...)
	cmd.Dir = dir
	data, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(data), cmd.ProcessState
}

// numbered repeats a text with 0 to count-1 for %[1]d, and the next number for %[2]d.
func numbered(count int, format string) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

// chain is site.yml and a row of files, each of which leads to the next.
func chain(site, name, text string, length int) tree {
	files := tree{"site.yml": site}
	for i := range length {
		files[fmt.Sprintf(name, i)] = fmt.Sprintf(text, i+1)
	}
	return files
}

func withVars(text string) tree { return tree{"site.yml": "- hosts: all\n  vars:\n" + text} }

func withTasks(text string) tree { return tree{"site.yml": "- hosts: all\n  tasks:\n" + text} }

func withHosts(text string) tree { return tree{"site.yml": "- hosts: all\n", "hosts": text} }

const (
	includesFirst = "- hosts: all\n  tasks: [include_tasks: t0.yml]\n"
	hazard        = "- copy: {dest: /etc/a/a.conf, content: x}\n- service: {name: a, state: started}\n"
	taskLimit     = "task limit of 100000"
	stepLimit     = "more than 200000 steps, which is the limit"
)

var refusals = []struct {
	name, message string
	files         func() tree
}{
	{"file size", "file size limit of 32 MiB", func() tree { return withVars(strings.Repeat(" ", source.MaxFileSize)) }},
	{"entries", "entry limit of 3000000", func() tree { return withVars("    a: [" + strings.Repeat("1,", source.MaxEntries) + "]") }},
	{"nesting", "nesting limit of 200", func() tree { return withVars("    a: " + strings.Repeat("[", 1_000_000)) }},
	{"aliases", "alias expansion limit of 1000000", func() tree {
		return withVars("    a0: &a0 x\n" + numbered(40, "    a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n"))
	}},
	{"tasks", taskLimit, func() tree { return withTasks(numbered(210_000, "  - name: t%[1]d\n    debug: msg=x\n")) }},
	{"tasks of aliases", taskLimit, func() tree {
		return withTasks("  - &b0 {block: [ping: , ping: ]}\n" + numbered(15, "  - &b%[2]d {block: [*b%[1]d, *b%[1]d]}\n"))
	}},
	{"hosts", "host limit of 100000", func() tree { return withHosts(numbered(200_000, "h%[1]d\n")) }},
	{"hosts in YAML", "host limit of 100000", func() tree {
		return withHosts("all:\n  hosts:\n" + numbered(100_001, "    h%[1]d:\n      ansible_host: 10.0.0.1\n"))
	}},
	{"host ranges", "host range limit of 250000", func() tree { return withHosts("h[1:99999999999]") }},
	{"group nesting", "group nesting limit of 100", func() tree {
		return withHosts(numbered(20_000, "[g%[1]d:vars]\nv=1\n[g%[1]d:children]\ng%[2]d\n") + "[g20000]\nh")
	}},
	{"include depth", "nested more than 100 deep, which is the limit", func() tree {
		return chain(includesFirst, "t%d.yml", hazard+"- include_tasks: t%d.yml", 150)
	}},
	{"steps of includes", stepLimit, func() tree {
		return chain(includesFirst, "t%d.yml", hazard+strings.Repeat("- include_tasks: t%[1]d.yml\n", 2), 40)
	}},
	{"steps of imports", stepLimit, func() tree {
		return chain("- hosts: all\n  tasks: [import_tasks: t0.yml]\n", "t%d.yml", strings.Repeat("- import_tasks: t%[1]d.yml\n", 2), 40)
	}},
	{"steps of playbooks", stepLimit, func() tree {
		return chain("- import_playbook: p0.yml", "p%d.yml", strings.Repeat("- import_playbook: p%[1]d.yml\n", 2), 40)
	}},
	{"steps of roles", stepLimit, func() tree {
		return chain("- hosts: all\n  roles: [r0]", "roles/r%d/meta/main.yml", "dependencies: [{role: r%[1]d, a: 1}, {role: r%[1]d, a: 2}]", 40)
	}},
	{"steps of loops", stepLimit, func() tree {
		const loop = "loop: '{{ range(999) | list }}'"
		return tree{"site.yml": "- hosts: all\n  tasks: [{include_tasks: t.yml, " + loop + "}]", "t.yml": "- {file: {path: '/{{ item }}'}, " + loop + "}"}
	}},
}

func refuse(t testing.TB, dir, message string) *os.ProcessState {
	t.Helper()
	args := []string{"lint", "site.yml"}
	if _, err := os.Stat(filepath.Join(dir, "hosts")); err == nil {
		args = append(args, "-i", "hosts")
	}
	output, state := interlock(t, dir, args...)
	if state.ExitCode() != trouble || !strings.Contains(output, message) || !strings.Contains(output, ": 1 problem.") {
		t.Errorf("exit code %d, want %d and only the refusal %q:\n%.2000s", state.ExitCode(), trouble, message, output)
	}
	return state
}

func TestARefusalNamesItsLimit(t *testing.T) {
	for _, r := range refusals {
		t.Run(r.name, func(t *testing.T) { refuse(t, r.files().write(t), r.message) })
	}
}

func TestPlanNamesTheLimitOfAFileThatItCannotRead(t *testing.T) {
	dir := withVars(strings.Repeat(" ", source.MaxFileSize)).write(t)
	if output, state := interlock(t, dir, "plan", "site.yml"); state.ExitCode() != trouble || !strings.Contains(output, "file size limit") {
		t.Error(output)
	}
}

func TestTextThatDoublesWithEachVariableIsCut(t *testing.T) {
	files := withVars("    v0: x\n" + numbered(80, "    v%[2]d: '{{ v%[1]d }}{{ v%[1]d }}'\n") + "  tasks: [file: {path: '/{{ v80 }}'}]")
	if output, state := interlock(t, files.write(t), "lint", "site.yml"); !state.Success() {
		t.Errorf("%.2000s", output)
	}
}

// BenchmarkRefusals overstates small peaks: Linux counts the parent's into a child's.
func BenchmarkRefusals(b *testing.B) {
	for _, r := range refusals {
		b.Run(r.name, func(b *testing.B) {
			dir, peak := r.files().write(b), int64(0)
			for b.Loop() {
				peak = max(peak, refuse(b, dir, r.message).SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(peak)/1024, "peak-MB")
		})
	}
}
