//go:build e2e

package gate

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

// TestKilled kills the module before and after each change that it makes on disk.
func TestKilled(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	killat := filepath.Join(t.TempDir(), "killat")
	if output, err := exec.Command("go", "build", "-o", killat, "../killat").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	n.Install(t, killat, "/usr/local/bin/killat")
	together(t, n, killedClosing, killedOpening, killedRestoring, killedWhileWaiting)
}

// atEveryPoint tries points 1, 2, ... until the module ends before it is killed.
// Writing a file makes two points, and moving or removing one makes one.
func atEveryPoint(t *testing.T, atLeast int32, try func(t *testing.T, point int32) (killed bool)) {
	var next, kills atomic.Int32
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			for more := true; more; {
				point := next.Add(1)
				more = false
				t.Run(fmt.Sprint(point), func(t *testing.T) {
					if more = try(t, point); more {
						kills.Add(1)
					}
				})
			}
		})
	}
	group.Wait()
	if t.Logf("killed at %d points", kills.Load()); kills.Load() < atLeast {
		t.Errorf("want at least %d", atLeast)
	}
}

func (p *pod) killAt(t *testing.T, point int32, options args) (killed bool) {
	t.Helper()
	_, err := p.Try(fmt.Sprintf("killat %d /usr/local/bin/kube_manifest_gate <<< %s", point, lab.Quote(options.json())))
	var exit *exec.ExitError
	if err != nil && (!errors.As(err, &exit) || exit.ExitCode() != 137) {
		t.Fatal(err)
	}
	return err != nil
}

// wantWhole checks that one of the manifests is where hold_info says, or in place if it lists no hold.
func (p *pod) wantWhole(t *testing.T, manifests ...string) {
	t.Helper()
	path := p.path
	if holds := p.holds(t); len(holds) > 0 {
		path = cmp.Or(holds[0].Text("staged_path"), holds[0].Text("manifest_path"))
	}
	if got := p.Read(t, path); !slices.Contains(manifests, got) {
		t.Fatalf("%s holds %q", path, got)
	}
}

func (p *pod) wantOnlyFiles(t *testing.T, paths ...string) {
	t.Helper()
	got := p.files(t)
	slices.Sort(got)
	if slices.Sort(paths); !slices.Equal(got, paths) {
		t.Fatalf("the files are %v, want %v", got, paths)
	}
}

func (p *pod) rerun(t *testing.T, options args) {
	t.Helper()
	if result := p.direct(t, "kube_manifest_gate", options); result.Status == ansible.Failed {
		t.Fatal(result)
	}
}

func killedClosing(t *testing.T, n node) {
	atEveryPoint(t, 7, func(t *testing.T, point int32) bool {
		p := n.runPod(t, fmt.Sprint("closing-", point))
		options := p.options("closed", nil)
		killed := p.killAt(t, point, options)
		p.wantWhole(t, p.manifest)

		p.rerun(t, options)
		p.wantDown(t)
		p.wantHold(t, "closed")
		p.wantOnlyFiles(t, p.staged, p.original)
		p.wantFile(t, p.staged, p.manifest)
		p.wantFile(t, p.original, p.manifest)
		return killed
	})
}

func killedOpening(t *testing.T, n node) {
	atEveryPoint(t, 5, func(t *testing.T, point int32) bool {
		p := n.runPod(t, fmt.Sprint("opening-", point)).closed(t, nil)
		edited := p.with("--say=edited")
		n.Put(t, p.staged, edited, 0o600)
		options := p.options("open", args{"health_url": p.url()})
		killed := p.killAt(t, point, options)
		p.wantWhole(t, edited)

		p.rerun(t, options)
		p.wantOpen(t, edited)
		p.wantOnlyFiles(t, p.path)
		n.Run(t, "rm "+p.path)
		return killed
	})
}

func killedRestoring(t *testing.T, n node) {
	atEveryPoint(t, 17, func(t *testing.T, point int32) bool {
		p := n.runPod(t, fmt.Sprint("restoring-", point)).closed(t, nil)
		edited := p.with("--crash-after=0", "--healthy-after=1h")
		n.Put(t, p.staged, edited, 0o600)
		options := p.options("open", args{"health_url": p.url(), "max_restarts": 0, "on_failure": "restore"})
		killed := p.killAt(t, point, options)
		p.wantWhole(t, edited, p.manifest)

		if len(p.holds(t)) > 0 {
			p.direct(t, "kube_manifest_gate", options).Want(t, ansible.Failed, "is restored", "the hold is released")
		}
		failed := lab.ManifestDir + "/." + p.name + ".yaml.failed"
		p.wantOpen(t, p.manifest)
		p.wantOnlyFiles(t, p.path, failed)
		p.wantFile(t, failed, edited)
		n.Run(t, "rm "+p.path)
		return killed
	})
}

// Only this scenario uses Ansible on its node, so the module's process is its own.
func killedWhileWaiting(t *testing.T, n node) {
	p := n.define("waiting", "--healthy-if=/srv/waiting.ok").endless()
	old := p.start(t).pid()
	killOnce := func(ready string, options args) {
		playbook := n.lab.Start(t, ansible.Playbook{Tasks: "- kube_manifest_gate: " + options.json()})
		n.WaitFor(t, ready)
		n.Run(t, `kill -KILL $(pgrep -f '^/root/\.ansible/[^ ]*kube_manifest_gate ')`)
		playbook.Wait().MustFail()
		p.wantWhole(t, p.manifest)
	}

	killOnce("test -e "+p.staged, p.options("closed", nil))
	p.wantHold(t, "closing", "the pod is not down")
	n.Run(t, "kill -KILL "+old)
	p.close(t, nil).Want(t, ansible.Changed)
	p.wantDown(t)

	healthy := args{"health_url": p.url()}
	killOnce(p.pgrep(), p.options("open", healthy))
	p.wantHold(t, "opening", "has not passed its health check")
	n.Run(t, "touch /srv/waiting.ok")
	p.open(t, healthy).Want(t, ansible.Changed)
	p.wantOpen(t, p.manifest)
}
