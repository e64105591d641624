//go:build e2e

package incidents

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/lab"
	"github.com/interlock/interlock/tests/runbooks"
)

func TestIncident1ServerComesBackTooEarly(t *testing.T) {
	t.Parallel()
	mustBeReported(t, "1-early-restart", "migrate.yml", "stale-service", "start-in-stop-window")
	c := newControlPlane(t, 1)
	c.startUnits(t)

	broken := project(t, "1-early-restart", "migrate.yml")
	c.Play(t, broken).MustSucceed().Task("Migrate").Want(t, ansible.Changed)
	awaitWrite(t, "etcd2", c.masters...)
	if len(c.lost(t)) == 0 {
		t.Fatal("the broken playbook did not let the server write to v2 after the migration")
	}

	c.startUnits(t)
	restart := "- name: restart\n  service: {name: apiserver, state: restarted}\n  ignore_errors: true\n"
	run := c.Play(t, runbooks.NewestCollection.Runbook(t, "etcd_migrate", migration(broken.Inventory, restart+switchUnit))).MustSucceed()
	run.Task("restart").Want(t, ansible.Failed)
	c.mustServeV3(t, c.masters...)
}

func TestIncident2FailedProbeSkipsTheMigration(t *testing.T) {
	t.Parallel()
	mustBeReported(t, "2-ignored-probe", "migrate.yml", "probe-error-ignored")
	c := newControlPlane(t, 1)
	master := c.masters[0]
	master.Install(t, etcdcluster.Program(t, "3.4", "etcdctl"), "/usr/local/bin/etcdctl")
	master.StartKubelet(t)
	const manifest = lab.ManifestDir + "/kube-apiserver.yaml"
	startPod := func() {
		master.Run(t, "rm -f "+manifest)
		master.WaitFor(t, "! pgrep -x apiserver")
		c.startEtcd(t)
		pod := lab.Pod("kube-apiserver", "--etcd="+etcdURL, "--storage-backend=etcd2")
		master.Put(t, manifest, strings.Replace(pod, "- /app\n", "- /srv/apiserver\n", 1), 0o600)
		awaitWrite(t, "etcd2", master)
	}
	startPod()

	broken := project(t, "2-ignored-probe", "migrate.yml")
	c.Play(t, broken).MustSucceed().Task("Migrate").Want(t, ansible.Skipped)
	awaitWrite(t, "etcd3", master)
	if len(c.lost(t)) == 0 {
		t.Fatal("the broken playbook did not start the server on an empty store")
	}

	startPod()
	p := migration(broken.Inventory, `- replace: {path: "{{ interlock_staged_manifests['kube-apiserver'] }}", regexp: etcd2, replace: etcd3}`)
	delete(p.Vars, "interlock_etcd_migrate_units")
	p = runbooks.OldestLibrary.Runbook(t, "etcd_migrate", with(p, vars{
		"interlock_etcd_migrate_pods":            []string{"kube-apiserver"},
		"interlock_etcd_migrate_require_content": []vars{{"regexp": "^ *- --storage-backend=etcd3$"}},
	}))
	c.mustRefuse(t, with(p, vars{"interlock_etcd_endpoints": strings.Replace(etcdURL, "http", "https", 1)}), "does not speak TLS")
	c.Play(t, with(p, nil, "--check")).MustSucceed()
	c.mustNotHaveMigrated(t)
	awaitWrite(t, "etcd2", master)

	c.Play(t, p).MustSucceed()
	c.mustServeV3(t, master)
}

func TestIncident3ScaleupTouchesEveryone(t *testing.T) {
	t.Parallel()
	mustBeReported(t, "3-scaleup", "scaleup.yml", "scaleup-touches-existing")
	l := lab.New(t)
	hosts := l.Boot(t, 2)
	existing, added := hosts[0], hosts[1]
	const rules, tuned = "/etc/firewall.rules", "allow 10250\nallow 8443\n"
	existing.Put(t, rules, tuned, 0o644)

	broken := project(t, "3-scaleup", "scaleup.yml")
	l.Play(t, broken).MustSucceed()
	if existing.Read(t, rules) == tuned {
		t.Fatal("the broken playbook did not change the existing node")
	}

	existing.Put(t, rules, tuned, 0o644)
	added.Run(t, "rm /etc/joined "+rules)
	p := runbooks.OldestLibrary.Runbook(t, "scaleup", with(broken, vars{
		"interlock_scaleup_prerequisites": "firewall", "interlock_scaleup_join_node": "node",
	}))
	mustNotChange(t, l.Play(t, p).MustSucceed(), existing)
	if existing.Read(t, rules) != tuned || added.Read(t, "/etc/joined") != "allow 10250\n" {
		t.Fatal("the existing node changed, or the new one did not join after its prerequisites")
	}
	mustNotChange(t, l.Play(t, with(p, nil, "--check")).MustSucceed(), hosts...)
}

func TestIncident4NowhereToPutTheRouter(t *testing.T) {
	t.Parallel()
	mustBeReported(t, "4-no-infra", "install.yml", "missing-infra-nodes")
	l := lab.New(t)
	hosts := l.Boot(t, 2)

	broken := project(t, "4-no-infra", "install.yml")
	l.Play(t, broken).MustSucceed()
	if isActive(hosts[0], "router") || isActive(hosts[1], "router") {
		t.Fatal("the broken inventory had a place for the router")
	}

	guarded := func(setup runbooks.Setup, inventory string) ansible.Playbook {
		p := setup.Runbook(t, "preflight", with(broken, vars{
			"interlock_preflight_os": vars{"Debian": "12"}, "interlock_preflight_kernel_modules": []string{"lab_thin_pool"},
		}))
		p.Inventory, p.Text, p.Path = inventory, "- import_playbook: "+p.Path+"\n- import_playbook: install.yml\n", ""
		return p
	}
	const giveModule = `dir=/lib/modules/$(uname -r); mkdir -p $dir; echo kernel/lab_thin_pool.ko > $dir/modules.builtin; depmod 2> /dev/null`
	hosts[0].Run(t, "rm /etc/node-labels; "+giveModule)
	hosts[1].Run(t, "rm /etc/node-labels; cp -L /etc/os-release /srv; sed -i 's/12/11/' /usr/lib/os-release; echo 11.9 > /etc/debian_version")

	// No h3 was booted.
	run := l.Play(t, guarded(runbooks.OldestLibrary, broken.Inventory+"h3\n")).MustFail(
		"h2: it runs Debian 11", "older than 12", "h2: the kernel module lab_thin_pool cannot load", "h3: it is unreachable",
		"0 schedulable nodes can take the router", "0 schedulable nodes can take the registry")
	if strings.Contains(run.Last().Msg(), "h1") || hosts[0].Exists(t, "/etc/node-labels") {
		t.Fatalf("the sound host was blamed, or the install began: %s", run.Last())
	}

	hosts[1].Run(t, "cp /srv/os-release /usr/lib; echo 12.1 > /etc/debian_version; "+giveModule)
	l.Play(t, guarded(runbooks.NewestCollection, strings.Replace(broken.Inventory, "name=work", "name=edge", 1))).MustSucceed()
	if !isActive(hosts[1], "router") {
		t.Fatal("the preflight passed, and the router does not run")
	}
}

func TestIncident5GroupsDriftApart(t *testing.T) {
	t.Parallel()
	mustBeReported(t, "5-drift", "upgrade.yml", "missing-barrier")
	l := lab.New(t)
	hosts := l.Boot(t, 2)
	database, api := hosts[0], hosts[1]
	startUnit(t, database, "database", "/usr/bin/python3 -m http.server --directory /srv 3306")
	startUnit(t, api, "api", "/bin/sleep infinity")
	api.WaitFor(t, "echo > /dev/tcp/h1/3306")

	// The database's run stays in its step 1 until its backup is done.
	startDatabase := func(p ansible.Playbook) *ansible.Process {
		database.Run(t, "rm -f /srv/backed-up; printf old > /srv/version")
		return l.Start(t, with(p, nil, "--limit", "database"))
	}
	finish := func(databaseRun *ansible.Process) {
		database.Run(t, "touch /srv/backed-up")
		databaseRun.Wait().MustSucceed()
	}

	broken := project(t, "5-drift", "upgrade.yml")
	databaseRun := startDatabase(broken)
	l.Play(t, with(broken, nil, "--limit", "api")).MustSucceed()
	finish(databaseRun)
	if got := api.Read(t, "/srv/synced-with"); got != "old" {
		t.Fatalf("the broken playbook's step 5 met the %s database", got)
	}

	api.Run(t, "rm /srv/synced-with")
	p := runbooks.OldestLibrary.Runbook(t, "stepped_upgrade", with(broken, vars{
		"interlock_stepped_upgrade_id":   "next",
		"interlock_stepped_upgrade_path": t.TempDir(),
		"interlock_stepped_upgrade_steps": vars{
			"database": vars{"1": "steps/database_step1.yml", "3": "steps/database_step3.yml"},
			"api":      vars{"1": "steps/api_step1.yml", "5": "steps/api_step5.yml"},
		},
	}))
	databaseRun = startDatabase(p)
	awaitTask(t, databaseRun, "Arrive at the steps with nothing to do", 1)
	l.Play(t, with(p, vars{"interlock_stepped_upgrade_timeout": 1}, "--limit", "api")).MustFail("waiting for step 4", "database (has finished step 0)")
	if api.Exists(t, "/srv/synced-with") {
		t.Fatal("the runbook's step 5 ran before the database's step 3")
	}
	apiRun := l.Start(t, with(p, nil, "--limit", "api"))
	finish(databaseRun)
	apiRun.Wait().MustSucceed()
	if got := api.Read(t, "/srv/synced-with"); got != "new" {
		t.Fatalf("the runbook's step 5 met the %s database", got)
	}
}
