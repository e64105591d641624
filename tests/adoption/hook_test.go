//go:build e2e

package adoption

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

// withHook returns a repository with no hazard, whose commits a hook checks.
func withHook(t *testing.T, id string) *shell {
	need.Command(t, "pre-commit")
	s := newShell(t)
	s.unpack("hook.txtar")
	s.write(".pre-commit-config.yaml", "repos:\n  - repo: "+published(t)+"\n    rev: main\n    hooks: [{id: "+id+", verbose: true}]\n")
	if id == "interlock" { // which must bring its own linter
		s.env = append(s.env, "PATH="+s.dir+"/.git/bin:"+pathOf(s))
		s.exits(0, "git init -q; mkdir .git/bin; ln -s /bin/false .git/bin/interlock")
	}
	s.exits(0, "git init -q; git add .; pre-commit autoupdate; pre-commit install; git add .; git commit -qm Start", "Passed", "no findings")
	return s
}

func pathOf(s *shell) string { return strings.TrimSpace(s.exits(0, `echo "$PATH"`)) }

func (s *shell) refuses(change string, phrases ...string) {
	s.Helper()
	s.exits(1, change+"; git add -A; git commit -qm Change", phrases...)
	s.exits(0, "git reset -q --hard")
}

func TestHook(t *testing.T) {
	t.Parallel()
	s := withHook(t, "interlock")
	s.checksAllFilesAtOnce()

	// The role alone is sound; it is the playbook that starts its service too early.
	s.refuses(`printf -- '- service: {name: api, state: started}\n' >> roles/peers/tasks/main.yml`, "[start-in-stop-window]", "migrate.yml:")
	s.refuses("sed -i '/Restart the till/,$d' roles/till/handlers/main.yml", "[unknown-handler]", "roles/till/tasks/main.yml:")
	s.refuses("git rm -q roles/till/handlers/main.yml", "[unknown-handler]")
	s.refuses("git mv roles/till/handlers/main.yml roles/till/handlers/old.txt", "[unknown-handler]")

	// An old hazard does not stop a commit that has no part in it.
	s.exits(0, "git rm -q roles/till/handlers/main.yml; git commit -qm Slip --no-verify")
	s.exits(0, "echo '# a comment' >> .github/workflows/ci.yml; git commit -qam Workflow", "Passed", "Nothing to check")
	s.exits(0, "echo '# a comment' >> roles/peers/tasks/main.yml; git commit -qam Peers", "Passed")
	s.exits(1, "pre-commit run --from-ref HEAD~3 --to-ref HEAD", "[unknown-handler]")
}

func TestSystemHook(t *testing.T) {
	t.Parallel()
	s := withHook(t, "interlock-system")
	s.checksAllFilesAtOnce()
	s.refuses("git rm -q roles/till/handlers/main.yml", "[unknown-handler]")
}

func (s *shell) checksAllFilesAtOnce() {
	out := s.exits(0, `for i in $(seq 40); do echo '- ping:' > roles/peers/tasks/more$i.yml; done; git add .; git commit -qm More`)
	if runs := strings.Count(out, "Checked "); runs != 1 {
		s.Errorf("the linter ran %d times:\n%s", runs, out)
	}
}
