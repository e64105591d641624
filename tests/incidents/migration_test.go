//go:build e2e

package incidents

import (
	"testing"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
	"github.com/interlock/interlock/tests/runbooks"
)

const threeMasters = "[masters]\nh1\nh2\nh3\n"

func mustBeHeld(t *testing.T, masters ...*lab.Host) {
	t.Helper()
	for _, master := range masters {
		if _, err := master.Try("systemctl start apiserver"); err == nil || isActive(master, "apiserver") {
			t.Fatalf("the server of %s is not held", master.Name)
		}
	}
}

func TestMigrationSurvivesRebootWatchdogAndInterruption(t *testing.T) {
	t.Parallel()
	c := newControlPlane(t, 3)
	c.startUnits(t)
	h1, h2, h3 := c.masters[0], c.masters[1], c.masters[2]
	startUnit(t, h1, "watchdog", `/bin/sh -c "while sleep 0.5; do echo >> /srv/barks; systemctl -q is-active apiserver || systemctl restart apiserver; done"`)
	startUnit(t, h3, "kubeproxy", `/bin/sh -c "echo started >> /srv/client; exec sleep infinity"`)

	const steps = `
- name: begin
  debug:
- pause: {minutes: 10}
  when: stall | default(false)
` + switchUnit + `  when: inventory_hostname != forget | default('')`
	p := runbooks.OldestLibrary.Runbook(t, "etcd_migrate", with(migration(threeMasters, steps), vars{
		"interlock_etcd_migrate_clients": vars{"h3": "kubeproxy"},
	}))

	interrupted := c.Start(t, with(p, vars{"stall": true}))
	awaitTask(t, interrupted, "begin", 3)
	barks := h1.Run(t, "wc -l < /srv/barks")
	h2.Reboot(t)
	h1.WaitFor(t, "[ $(wc -l < /srv/barks) -gt $(("+barks+" + 1)) ]")
	interrupted.Kill()
	mustBeHeld(t, c.masters...)

	c.Play(t, with(p, vars{"forget": "h3"})).MustFail("No server is released", "h3: "+configPath+" does not match", "run this playbook again")
	mustBeHeld(t, c.masters...)

	c.Play(t, p).MustSucceed()
	c.mustServeV3(t, c.masters...)

	// Days later. The work is done, so only the purge changes anything.
	run := c.Play(t, with(p, vars{"interlock_etcd_migrate_purge": true, "interlock_etcd_migrate_purge_backup": "/srv/v2.jsonl"})).MustSucceed()
	changes := run.Where(func(r ansible.Result) bool { return r.Status == ansible.Changed })
	if len(changes) != 1 || changes[0].Text("blocks_3_6") != "[]" || !h1.Exists(t, "/srv/v2.jsonl") {
		t.Fatalf("want only a purge, got %v", changes)
	}
	if starts := h3.Run(t, "wc -l < /srv/client"); starts != "2" {
		t.Fatalf("the client has started %s times; want one restart", starts)
	}
}

func TestMigrationNeedsEveryMaster(t *testing.T) {
	t.Parallel()
	c := newControlPlane(t, 3)
	c.startUnits(t)
	h1, h2, h3 := c.masters[0], c.masters[1], c.masters[2]
	p := runbooks.OldestLibrary.Runbook(t, "etcd_migrate", migration(threeMasters, switchUnit))
	holdsNothing := func(p ansible.Playbook, says ...string) {
		t.Helper()
		mustNotChange(t, c.Play(t, p).MustFail(says...), c.masters...)
		c.mustNotHaveMigrated(t)
		awaitWrite(t, "etcd2", h1, h2)
	}

	holdsNothing(with(p, nil, "--limit", "h1,h2"), "could go on writing to v2: h3")

	afterFailure := p
	afterFailure.Path, afterFailure.Text = "", "- hosts: all\n  tasks:\n    - assert: {that: inventory_hostname != 'h3'}\n- import_playbook: "+p.Path
	holdsNothing(afterFailure, "could go on writing to v2: h3")

	holdsNothing(with(p, vars{"interlock_etcd_migrate_require_content": []vars{{"path": configPath, "regexp": "etcd"}}}), "also matches v2")
	holdsNothing(with(p, vars{"interlock_etcd_migrate_prefixes": "/regsitry"}), "not switched to an empty store")

	h3.Disconnect(t)
	holdsNothing(p, "UNREACHABLE")
	h3.Reconnect(t)

	// The survey passes, and h3 cannot record its hold.
	h3.Run(t, "mkdir -p /var/lib/interlock; mount -t tmpfs -o ro tmpfs /var/lib/interlock")
	c.Play(t, p).MustFail("run this playbook again")
	c.mustNotHaveMigrated(t)
	mustBeHeld(t, h1, h2)

	h3.Run(t, "umount /var/lib/interlock; systemctl stop apiserver")
	h3.Disconnect(t)
	newest := runbooks.NewestCollection.Runbook(t, "etcd_migrate", migration(threeMasters, switchUnit))
	c.Play(t, with(newest, vars{"interlock_etcd_migrate_fenced": "h3"})).MustSucceed()
	c.mustServeV3(t, h1, h2)

	// When the fenced master is back, it alone is switched.
	h3.Reconnect(t)
	mustNotChange(t, c.Play(t, newest).MustSucceed(), h1, h2)
	c.mustServeV3(t, c.masters...)
}
