//go:build e2e

package masked_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

const (
	holdArguments    = `{"name": "api", "hold": "h"}`
	releaseArguments = `{"name": "api", "hold": "h", "state": "unmasked"}`
)

// TestKillAtEveryStep runs the module on the host as Ansible does, but under a
// tracer. After each kill, either task must bring the host to its state.
func TestKillAtEveryStep(t *testing.T) {
	for _, c := range []struct{ name, from, killed, rerun string }{
		{"hold then hold", releaseArguments, holdArguments, holdArguments},
		{"hold then release", releaseArguments, holdArguments, releaseArguments},
		{"release then release", holdArguments, releaseArguments, releaseArguments},
		{"release then hold", holdArguments, releaseArguments, holdArguments},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := boot(t, map[string]string{"api.service": server, "api.socket": socket}, "systemctl enable --now api.socket api")
			killat := filepath.Join(t.TempDir(), "killat")
			if output, err := exec.Command("go", "build", "-o", killat, "../killat").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			h.Install(t, killat, "/usr/local/bin/killat")
			h.Install(t, need.Built(t, "library/service_masked"), "/usr/local/bin/service_masked")
			free := h.files()

			step := 1
			for ; ; step++ {
				h.run("systemctl start api; : > /var/log/api.service")
				h.module(c.from)
				outcome := h.run(fmt.Sprintf("killat %d /usr/local/bin/service_masked <<< %s > /dev/null || echo $?", step, lab.Quote(c.killed)))
				if outcome == "" {
					break
				} else if outcome != "137" {
					t.Fatalf("killat exited with %s", outcome)
				}
				t.Logf("killed before step %d", step)
				h.module(c.rerun)
				if c.rerun == holdArguments {
					h.wantHeld("api", "api.socket")
					h.want("systemctl show --value -p LoadState api; cat /var/log/api.service", "masked stop")
					h.module(releaseArguments)
				}
				h.want("systemctl is-active api.socket; systemctl show --value -p LoadState api", "active loaded")
				h.wantFiles(free)
			}
			if step < 6 {
				t.Fatalf("the tracer saw only %d steps", step-1)
			}
		})
	}
}

// module runs service_masked on the host without Ansible; it must succeed.
func (h host) module(arguments string) {
	h.t.Helper()
	h.run("service_masked <<< " + lab.Quote(arguments))
}

func TestSignalWhileTheUnitStops(t *testing.T) {
	h := boot(t, map[string]string{
		"api.service": server + "[Service]\nExecStop=/bin/sh -c 'until [ -e /run/go ]; do sleep 0.05; done'\n",
	}, "systemctl enable api")
	for _, c := range [][2]string{{"KILL", ""}, {"TERM", "interrupted by a signal"}} {
		h.run("rm -f /run/go /var/log/api.service; systemctl start api")
		play := h.lab.Start(t, ansible.Playbook{Tasks: tasksFor("name: api")})
		h.WaitFor(t, "systemctl show -p ActiveState api | grep deactivating")
		// The module is the one process that has the lock.
		h.run(`for fd in /proc/[0-9]*/fd/*; do
			if [ "$fd" -ef /var/lib/interlock/holds/unit.lock ]; then kill -` + c[0] + ` "$(cut -d/ -f3 <<< "$fd")"; fi
		done`)
		play.Wait().MustFail(c[1])
		h.run("touch /run/go")
		if c[0] == "KILL" {
			h.Crash(t)
			h.WaitFor(t, "systemctl is-active multi-user.target")
			h.run("touch /run/go")
			h.wantHeld("api")
		}
		for _, result := range h.masked("name: api", "name: api, state: unmasked") {
			result.Want(t, ansible.Changed)
		}
		h.want("cat /var/log/api.service", "start stop")
	}
}

func TestRunsAtOnce(t *testing.T) {
	h := boot(t, map[string]string{"api.service": server + "[Service]\nExecStop=/bin/sleep 1\n", "api.socket": socket},
		"systemctl start api.socket api")
	before := h.files()
	var inventory strings.Builder
	for i, hold := range []string{"a", "b", "c", "same", "same"} {
		fmt.Fprintf(&inventory, "run%d ansible_host=%s hold=%s\n", i, h.Addr, hold)
	}
	changes := func(options string) int {
		run := h.lab.Play(t, ansible.Playbook{Inventory: inventory.String(), Tasks: tasksFor(`name: api, hold: "{{ hold }}"` + options)})
		return len(run.MustSucceed().Where(func(r ansible.Result) bool { return r.Status == ansible.Changed }))
	}
	if got := changes(""); got != 4 {
		t.Errorf("%d runs placed a hold, want 4", got)
	}
	h.wantHeld("api")
	h.want("systemctl show --value -p Description api; cat /var/log/api.service", "Held down by Interlock: a, b, c, same start stop")
	if got := changes(", state: unmasked"); got != 4 {
		t.Errorf("%d runs released a hold, want 4", got)
	}
	h.want("systemctl is-active api.socket", "active")
	h.wantFiles(before)
}
