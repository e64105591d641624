//go:build e2e

package adoption

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/internal/need"
)

// shared holds what is slow to make: the published repository, and the hook
// that pre-commit builds from it.
var shared string

func TestMain(m *testing.M) {
	var err error
	if shared, err = os.MkdirTemp("", "interlock-adoption"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(shared)
	m.Run()
}

// shell is a user at a terminal, with the built linter on the PATH.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	need.Command(t, "git")
	return &shell{t, t.TempDir(), append(os.Environ(),
		"PATH="+filepath.Dir(need.Built(t, "interlock"))+":"+os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
		"PRE_COMMIT_HOME="+shared+"/pre-commit", "PRE_COMMIT_COLOR=never",
		// The same settings as `make build`, whose work is then reused, and no network.
		"GOMODCACHE="+moduleCache(), "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOPROXY=off",
	)}
}

var moduleCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOMODCACHE").Output()
	return strings.TrimSpace(string(out))
})

// try runs a script, and returns all that it printed and its exit code.
func (s *shell) try(script string) (string, int) {
	s.Helper()
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		s.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// exits runs a script that must end with a code, and print some phrases.
func (s *shell) exits(want int, script string, phrases ...string) string {
	s.Helper()
	out, code := s.try("set -e\n" + script)
	if code != want {
		s.Fatalf("%s\nexits %d, want %d:\n%s", script, code, want, out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			s.Errorf("%s\ndoes not print %q:\n%s", script, phrase, out)
		}
	}
	return out
}

func (s *shell) write(name, text string) {
	s.Helper()
	if err := txtar.Write(&txtar.Archive{Files: []txtar.File{{Name: name, Data: []byte(text)}}}, s.dir); err != nil {
		s.Fatal(err)
	}
}

func (s *shell) unpack(name string) {
	s.Helper()
	for _, file := range txtar.Parse([]byte(read(s.T, "testdata/"+name))).Files {
		s.write(file.Name, string(file.Data))
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var publishing sync.Once

// published returns a git URL of the source tree as it is now, committed or not.
func published(t *testing.T) string {
	t.Helper()
	repository := shared + "/interlock.git"
	publishing.Do(func() {
		s := newShell(t)
		s.env = append(s.env, "GIT_DIR="+repository, "TREE="+need.Checkout(t))
		s.exits(0, `git init -q --bare -b main; cd "$TREE"; git --work-tree . add -A; git --work-tree . commit -qm Publish`)
	})
	return "file://" + repository
}
