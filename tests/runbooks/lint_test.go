//go:build e2e

package runbooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

func TestInterlockFindsNothing(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(need.Built(t, "interlock"), "lint", "--strict", "playbooks")
	cmd.Dir = need.Checkout(t)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}

func TestAnsibleLintFindsNothing(t *testing.T) {
	t.Parallel()
	program := need.Tool(t, "ansible-lint/bin/ansible-lint")
	// In a copy, since it leaves a cache in the project.
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "playbooks"), os.DirFS(filepath.Join(need.Checkout(t), "playbooks"))); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "--offline", "--strict", "--nocolor", "--profile", "production", "playbooks")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_LIBRARY="+need.Built(t, "library"),
		"PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
}
