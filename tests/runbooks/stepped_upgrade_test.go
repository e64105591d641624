//go:build e2e

package runbooks

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/lab"
)

func steppedUpgrade(t *testing.T, j journal) ansible.Playbook {
	return ansible.Playbook{
		Inventory: "[db]\nd1\nd2\n[api]\na1\n[idle]\ni1\n" + local,
		Vars: vars{
			"interlock_stepped_upgrade_id":   42,
			"interlock_stepped_upgrade_path": filepath.Join(t.TempDir(), "state"),
			"interlock_stepped_upgrade_steps": vars{
				"db":   vars{"1": "stop.yml", "3": "schema"},
				"api":  vars{"1": "stop.yml", "10": []string{"start.yml"}},
				"idle": vars{},
			},
		},
		Files: map[string]string{
			"stop.yml":                       j.task("stop"),
			"start.yml":                      j.task("start"),
			"roles/schema/tasks/main.yml":    "- fail: {msg: locked}\n  when: inventory_hostname == broken | default('')\n" + j.task("schema") + "  notify: restart\n",
			"roles/schema/handlers/main.yml": j.task("restart"),
		},
	}
}

func TestSteppedUpgradeInOneRun(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	p := OldestLibrary.Runbook(t, "stepped_upgrade", steppedUpgrade(t, j))

	check := p
	check.Args = []string{"--check"}
	ansible.Play(t, check).MustSucceed().TaskOn("a1", "start")
	if _, err := os.Stat(p.Vars["interlock_stepped_upgrade_path"].(string)); err == nil {
		t.Fatal("check mode wrote the barrier's state")
	}

	broken := p
	broken.Vars = with(p.Vars, vars{"broken": "d2"})
	ansible.Play(t, broken).MustFail("step 3 failed on d2: locked", "run again with the same id")
	j.want(t, "d1:stop d2:stop a1:stop", "d1:schema", "d1:restart")

	p.Args = []string{"--forks", "1"}
	ansible.Play(t, p).MustSucceed()
	j.want(t, "d1:schema d2:schema", "d1:restart d2:restart", "a1:start")

	ansible.Play(t, p).MustFail("The run 42 has completed")
	j.want(t)
}

func TestSteppedUpgradeInSeparateRuns(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	p := steppedUpgrade(t, j)
	delete(p.Vars, "interlock_stepped_upgrade_path")
	p.Vars["interlock_stepped_upgrade_store"] = "etcd"
	p.Vars["interlock_etcd_endpoints"] = etcdcluster.Start(t, etcdcluster.Config{Members: 1}).Endpoints()
	p = NewestCollection.Runbook(t, "stepped_upgrade", p)
	start := func(group, broken string) *ansible.Process {
		run := p
		run.Args, run.Vars = []string{"--limit", group}, with(p.Vars, vars{"broken": broken})
		return ansible.Start(t, run)
	}

	api := start("api", "")
	start("db", "d1").Wait().MustFail("step 3 failed on d1")
	api.Wait().MustFail("aborted by db", "locked")
	if ran := j.take(); slices.Contains(ran, "a1:start") {
		t.Fatalf("the API went on after the abort: %v", ran)
	}
	start("api", "").Wait().MustFail("Rerun that group first")

	db := start("db", "")
	lab.Eventually(t, func() error {
		if !slices.ContainsFunc(db.Results(), func(r ansible.Result) bool { return r.Task == "Lift the abort" }) {
			return errors.New("the abort is not lifted")
		}
		return nil
	})
	start("api", "").Wait().MustSucceed()
	db.Wait().MustSucceed()
	if ran := j.take(); len(ran) == 0 || ran[len(ran)-1] != "a1:start" || slices.Contains(ran, "d1:stop") {
		t.Fatalf("the reruns did %v", ran)
	}
}

func TestSteppedUpgradeStopsAtAnUnreachableHost(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	p := steppedUpgrade(t, j)
	closedPort := strings.TrimPrefix(etcdcluster.FreeAddress(t), "127.0.0.1:")
	p.Inventory += "[all:vars]\nansible_host=127.0.0.1\nansible_port=" + closedPort + "\n"
	p = OldestLibrary.Runbook(t, "stepped_upgrade", p)

	fromTheStart := p
	fromTheStart.Inventory += "[api]\na2 ansible_connection=ssh\n"
	ansible.Play(t, fromTheStart).MustFail("No step has begun", "unreachable: a2")
	j.want(t)

	p.Files["stop.yml"] = "- set_fact: {ansible_connection: ssh}\n  when: inventory_hostname == 'd1'\n" + p.Files["stop.yml"]
	ansible.Play(t, p).MustFail("step 1 failed on d1: unreachable")
	j.want(t, "d2:stop a1:stop")
}

func TestSteppedUpgradeStopsAtAFailedHandler(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	p := Setup{Collection: true}.Runbook(t, "stepped_upgrade", steppedUpgrade(t, j))
	p.Files["roles/schema/handlers/main.yml"] = "- name: restart\n  assert: {that: inventory_hostname != 'd1'}\n"
	// A later import changes the collection in which Ansible looks for short names.
	p.Files["collections/ansible_collections/other/tools/playbooks/after.yml"] = "- hosts: all\n  tasks:\n    - raw: echo after >> " + string(j) + "\n"
	p.Text, p.Path = "- import_playbook: "+p.Path+"\n- import_playbook: other.tools.after\n", ""
	ansible.Play(t, p).MustFail("step 3 failed on d1")
	j.want(t, "d1:stop d2:stop a1:stop", "d1:schema d2:schema")
}

func TestSteppedUpgradeRefusals(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	testRefusals(t, "stepped_upgrade", steppedUpgrade(t, j), j, map[string]refusal{
		"no id":        {vars: vars{"interlock_stepped_upgrade_id": nil}, says: []string{"missing required arguments: interlock_stepped_upgrade_id"}},
		"half a group": {args: []string{"--limit", "d1,a1"}, says: []string{"left out by --limit: d2"}},
		"missing file": {vars: vars{"interlock_stepped_upgrade_steps": vars{"db": vars{"1": "stop.yml"}, "api": vars{"2": "strt.yml"}}}, says: []string{"strt.yml"}},
		"wrong plan": {
			vars: vars{"interlock_stepped_upgrade_steps": vars{"db": vars{"one": "stop.yml"}, "apj": vars{"1": "stop.yml"}}},
			says: []string{"The step one of db is not a whole number", "The group apj has steps, but no host"},
		},
	})
}
