//go:build e2e

package collection

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/modules/collection"
	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

var packed struct {
	sync.Mutex
	archive collection.File
}

// archive packs dist/library as amd64. Building for arm64 takes minutes, so
// scripts that name themselves stand in; `make check-dist` runs the real ones.
func archive(t testing.TB) string {
	t.Helper()
	library, dir := need.Built(t, "library"), t.TempDir()
	packed.Lock()
	defer packed.Unlock()
	if packed.archive.Data == nil {
		standIns := collection.Files{}
		for _, m := range spec.All() {
			standIns[m.Name] = collection.File{Data: []byte("#!/bin/sh\necho '{\"msg\": \"arm64 " + m.Name + "\"}'\n")}
		}
		must(t, standIns.Write(dir))
		files, err := collection.Assemble(need.Checkout(t), map[string]string{"amd64": library, "arm64": dir})
		must(t, err)
		packed.archive, err = files.Archive()
		must(t, err)
	}
	must(t, collection.Files{collection.ArchiveName: packed.archive}.Write(dir))
	return filepath.Join(dir, collection.ArchiveName)
}

// controller is a version of Ansible with a folder of its own for collections.
type controller struct {
	newest bool
	dir    string
}

func onBothVersions(t *testing.T, test func(*testing.T, controller)) {
	t.Parallel()
	for name, newest := range map[string]bool{"oldest": false, "newest": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, controller{newest, t.TempDir()})
		})
	}
}

func (c controller) env() []string {
	return []string{"ANSIBLE_COLLECTIONS_PATH=" + c.dir, "ANSIBLE_LIBRARY=" + filepath.Join(c.dir, "none")}
}

// run runs a command with this version of Ansible first on the PATH, and returns its output.
func (c controller) run(t testing.TB, script string) string {
	t.Helper()
	program := need.Command(t, "ansible-galaxy")
	if c.newest {
		program = need.Tool(t, "ansible-newest/bin/ansible-galaxy")
	}
	var stderr strings.Builder
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Stderr = c.dir, &stderr
	cmd.Env = slices.Concat(os.Environ(), c.env(), []string{
		"PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH"), "ANSIBLE_HOME=" + filepath.Join(c.dir, "home"), "LC_ALL=C.UTF-8",
	})
	output, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "WARNING") {
		t.Fatalf("%s: %v\n%s%s", script, err, output, &stderr)
	}
	return string(output)
}

func (c controller) install(t testing.TB, source string) {
	t.Helper()
	c.run(t, "ansible-galaxy collection install --offline "+lab.Quote(source))
}

func (c controller) play(t testing.TB, l *lab.Lab, p ansible.Playbook) *ansible.Run {
	t.Helper()
	p.Newest, p.Env = c.newest, append(c.env(), p.Env...)
	run := l.Play(t, p)
	if strings.Contains(run.Output, "DEPRECATION") {
		t.Errorf("Ansible warns of a deprecation:\n%s", run.Output)
	}
	return run
}

// boot starts a host where api.service runs, and deploy may use sudo with a password.
func boot(t testing.TB) (*lab.Lab, *lab.Host) {
	t.Helper()
	l := lab.New(t)
	h := l.Boot(t, 1)[0]
	h.Put(t, "/etc/systemd/system/api.service", "[Service]\nExecStart=/bin/sleep infinity\n", 0o644)
	h.Run(t, "systemctl daemon-reload; systemctl start api; useradd -m -G sudo deploy; echo deploy:sesame | chpasswd")
	return l, h
}

func want(t testing.TB, h *lab.Host, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(h.Run(t, "set +e\n"+script+"\ntrue")), " "); got != want {
		t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
