//go:build e2e

package incidents

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
	"github.com/interlock/interlock/tests/runbooks"
)

const (
	threeMasters  = "[masters]\nh1\nh2\nh3\n"
	countedClient = `/bin/sh -c "echo started >> /srv/client; exec sleep infinity"`
)

func wantClientStarts(t *testing.T, host *lab.Host, want string) {
	t.Helper()
	if starts := host.Run(t, "wc -l < /srv/client"); starts != want {
		t.Fatalf("the client has started %s times, not %s", starts, want)
	}
}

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
	startUnit(t, h3, "kubeproxy", countedClient)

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
	wantClientStarts(t, h3, "2")
}

func TestMigrationNeedsEveryMaster(t *testing.T) {
	t.Parallel()
	c := newControlPlane(t, 3)
	c.startUnits(t)
	h1, h2, h3 := c.masters[0], c.masters[1], c.masters[2]
	p := runbooks.OldestLibrary.Runbook(t, "etcd_migrate", migration(threeMasters, switchUnit))

	c.mustRefuse(t, with(p, nil, "--limit", "h1,h2"), "could go on writing to v2: h3")

	afterFailure := p
	afterFailure.Path, afterFailure.Text = "", "- hosts: all\n  tasks:\n    - assert: {that: inventory_hostname != 'h3'}\n- import_playbook: "+p.Path
	c.mustRefuse(t, afterFailure, "could go on writing to v2: h3")

	// Stopped first: the kernel would deliver a request that was cut off once the cable is back.
	h3.Run(t, "systemctl stop apiserver")
	h3.Disconnect(t)
	c.mustRefuse(t, p, "UNREACHABLE")

	p = runbooks.NewestCollection.Runbook(t, "etcd_migrate", migration(threeMasters, switchUnit))
	c.Play(t, with(p, vars{"interlock_etcd_migrate_fenced": "h3"})).MustSucceed()
	c.mustServeV3(t, h1, h2)

	// When the fenced master is back, it alone is switched.
	h3.Reconnect(t)
	mustNotChange(t, c.Play(t, p).MustSucceed(), h1, h2)
	c.mustServeV3(t, c.masters...)
}

func TestMigrationGoesOnAfterAFailureAtEachStage(t *testing.T) {
	runbooks.Long(t)
	t.Parallel()
	c := newControlPlane(t, 2)
	c.startUnits(t)
	h1, h2 := c.masters[0], c.masters[1]
	startUnit(t, h2, "kubeproxy", countedClient)
	const steps = "- assert: {that: inventory_hostname != broken | default('')}\n" + switchUnit
	p := runbooks.NewestCollection.Runbook(t, "etcd_migrate", with(migration("[masters]\nh1\nh2\n", steps), vars{
		"interlock_etcd_migrate_clients": vars{"h2": "kubeproxy"},
	}))

	t.Log("the survey")
	c.mustRefuse(t, with(p, vars{"interlock_etcd_migrate_require_content": []vars{{"path": configPath, "regexp": "etcd"}}}), "also matches v2")
	c.mustRefuse(t, with(p, vars{"interlock_etcd_migrate_prefixes": "/elsewhere"}), "not switched to an empty store")
	if run := c.Play(t, with(p, nil, "--check")).MustSucceed(); !strings.Contains(run.Output, "WARNING: a real run releases no server") {
		t.Fatalf("check mode did not warn:\n%s", run.Output)
	}
	c.mustNotHaveMigrated(t)
	c.editV3(t, "put", "/registry/live")
	mustNotChange(t, c.Play(t, p).MustFail("This run has held and changed nothing", "merge"), c.masters...)
	c.editV3(t, "deleterange", "/registry/live")
	awaitWrite(t, "etcd2", c.masters...)

	t.Log("the hold")
	h2.Run(t, "mkdir -p /var/lib/interlock; mount -t tmpfs -o ro tmpfs /var/lib/interlock")
	c.Play(t, p).MustFail("run this playbook again")
	c.mustNotHaveMigrated(t)
	mustBeHeld(t, h1)
	h2.Run(t, "umount /var/lib/interlock")

	t.Log("the switch")
	c.Play(t, with(p, vars{"broken": "h2"})).MustFail("run this playbook again")
	mustBeHeld(t, c.masters...)

	t.Log("the wait for health")
	c.Play(t, with(p, vars{"interlock_etcd_migrate_health_url": "http://127.0.0.1:8080/wrong", "interlock_etcd_migrate_timeout": 10})).MustFail("404")
	c.mustServeV3(t, c.masters...)
	wantClientStarts(t, h2, "1")

	purge := with(p, vars{"interlock_etcd_migrate_purge": true, "interlock_etcd_migrate_purge_backup": "/srv/v2.jsonl"})
	c.Play(t, purge).MustSucceed()
	mustNotChange(t, c.Play(t, purge).MustSucceed(), c.masters...)
	mustNotChange(t, c.Play(t, with(p, nil, "--check")).MustSucceed(), c.masters...)
	wantClientStarts(t, h2, "2")
}
