//go:build e2e

package runbooks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
)

// rollingCluster lets the user's steps restart real members. A step writes
// "MEMBER VERSION [FLAG]" to a file, and waits until the test has done that.
type rollingCluster struct {
	*etcdcluster.Cluster
	t        *testing.T
	dir      string
	playbook ansible.Playbook
	// led is the member that led at each request of the last run.
	led []string
	// served, if set, is called after each request with all so far.
	served func(requests []string)
}

// A busy machine must not cause elections of its own.
var patientElections = []string{"--election-timeout=3000"}

func newRollingCluster(t *testing.T, config etcdcluster.Config) *rollingCluster {
	config.Flags = patientElections
	return rollWith(t, etcdcluster.Start(t, config))
}

func rollWith(t *testing.T, cluster *etcdcluster.Cluster) *rollingCluster {
	c := &rollingCluster{Cluster: cluster, t: t, dir: t.TempDir()}
	inventory := "[etcd]\n"
	for _, m := range c.Members {
		inventory += fmt.Sprintf("%s interlock_etcd_upgrade_member_url=%s interlock_etcd_upgrade_data_dir=%s\n", m.Name, m.URL, m.DataDir)
	}
	step := func(request string) string {
		return fmt.Sprintf("- raw: cd %s; echo {{ inventory_hostname }} %s > new; mv new request; while [ -e request ]; do sleep 0.1; done\n", c.dir, request)
	}
	c.playbook = ansible.Playbook{
		Inventory: inventory + local,
		Files: map[string]string{
			"upgrade.yml": step("{{ installs | default(interlock_etcd_upgrade_version) }}") + "- fail:\n  when: installs | default('') == 'down'\n",
			"restart.yml": step("3.5 {{ interlock_etcd_flags | join(' ') }}"),
		},
		Vars: vars{
			"interlock_etcd_upgrade_steps":      "upgrade.yml",
			"interlock_etcd_upgrade_restart":    "restart.yml",
			"interlock_etcd_upgrade_backup_dir": filepath.Join(c.dir, "backups"),
			"interlock_etcd_upgrade_etcdctl":    etcdcluster.Program(t, "3.4", "etcdctl"),
			"interlock_etcd_upgrade_etcdutl":    etcdcluster.Program(t, "3.5", "etcdutl"),
		},
	}
	if c.Certs.CA != "" {
		c.playbook.Vars = with(c.playbook.Vars, vars{
			"interlock_etcd_ca_cert": c.Certs.CA, "interlock_etcd_client_cert": c.Certs.ClientCert, "interlock_etcd_client_key": c.Certs.ClientKey,
		})
	}
	return c
}

// upgrade runs the runbook, and returns what its steps asked for.
func (c *rollingCluster) upgrade(setup Setup, version string, more vars, args ...string) (*ansible.Run, []string) {
	p := c.playbook
	p.Vars, p.Args = with(with(p.Vars, vars{"interlock_etcd_upgrade_version": version}), more), args
	process := ansible.Start(c.t, setup.Runbook(c.t, "etcd_upgrade", p))
	var requests []string
	c.led = nil
	for path := filepath.Join(c.dir, "request"); ; {
		select {
		case <-process.Done():
			return process.Wait(), requests
		case <-time.After(50 * time.Millisecond):
		}
		if request, err := os.ReadFile(path); err == nil {
			requests = append(requests, c.serve(strings.Fields(string(request))))
			if c.served != nil {
				c.served(requests)
			}
			os.Remove(path)
		}
	}
}

func (c *rollingCluster) serve(request []string) string {
	done := strings.Join(request, " ")
	// A cluster of two has no leader while one is down.
	if len(c.Members) > 2 {
		c.led = append(c.led, c.Leader().Name)
	}
	for _, m := range c.Members {
		if m.Name != request[0] {
			if !m.Running() {
				c.t.Errorf("%q while %s is down", done, m.Name)
			}
			continue
		}
		m.Stop()
		if request[1] != "down" {
			m.Version, m.Flags = request[1], slices.Concat(patientElections, request[2:])
			defer m.Launch()
		}
	}
	return done
}

func (c *rollingCluster) mustRefuse(setup Setup, version string, more vars, says ...string) {
	c.t.Helper()
	run, requests := c.upgrade(setup, version, more)
	run.MustFail(says...)
	if len(requests) > 0 {
		c.t.Fatalf("the refused run did %q", requests)
	}
}

// wantLeaderLast takes the run's last requests, one for each member.
func (c *rollingCluster) wantLeaderLast(requests []string) {
	c.t.Helper()
	if len(requests) != len(c.Members) {
		c.t.Fatalf("want a request for each member, got %q", requests)
	}
	led, last := c.led[len(c.led)-len(requests):], len(requests)-1
	if !strings.HasPrefix(requests[last], led[last-1]+" ") || led[last] == led[last-1] {
		c.t.Fatalf("want the leader last, after it has handed over: got %q while %q led", requests, led)
	}
}

func TestEtcdUpgradeFrom34To36(t *testing.T) {
	t.Parallel()
	need.Built(t, "library/etcd_migrate")
	c := newRollingCluster(t, etcdcluster.Config{TLS: true})
	c.SetV2("/old", "data")
	if _, err := c.Client().Put(t.Context(), "/kept", "data"); err != nil {
		t.Fatal(err)
	}
	c.mustRefuse(OldestLibrary, "3.6", nil, "upgrade to 3.5 first", "v2 data remains")

	// The first follower's step leaves it down, and the rerun begins with it.
	run, broken := c.upgrade(NewestCollection, "3.5", vars{"installs": "down"})
	run.MustFail()
	run, requests := c.upgrade(NewestCollection, "3.5", nil)
	run.MustSucceed()
	c.wantLeaderLast(requests)
	if len(broken) != 1 || strings.Replace(broken[0], "down", "3.5", 1) != requests[0] {
		t.Fatalf("the failed run did %q, and the rerun %q", broken, requests)
	}
	snapshots, _ := filepath.Glob(filepath.Join(c.dir, "backups", "*"))
	if len(snapshots) != 2 {
		t.Fatalf("want a snapshot of each run and nothing else, got %q", snapshots)
	}
	if content, _ := os.ReadFile(snapshots[0]); !strings.Contains(string(content), "/kept") {
		t.Fatalf("%s lacks the cluster's key", snapshots[0])
	}

	c.DeleteV2("/old")
	run, requests = c.upgrade(OldestLibrary, "3.6", nil)
	run.MustSucceed()
	if len(requests) != 9 || strings.Count(strings.Join(requests[:6], " "), "--snapshot-count=1") != 3 {
		t.Fatalf("want each member to snapshot before any upgrade, got %q", requests)
	}
	c.wantLeaderLast(requests[6:])
	for _, m := range c.Members {
		if m.Version != "3.6" || m.DumpV3()["/kept"] != "data" {
			t.Fatalf("%s runs %s and has %v", m.Name, m.Version, m.DumpV3())
		}
	}

	run, _ = c.upgrade(OldestLibrary, "3.6", nil)
	if changes := run.MustSucceed().Where(func(r ansible.Result) bool { return r.Status == ansible.Changed }); len(changes) > 0 {
		t.Fatalf("a rerun changed %v", changes)
	}
}

// The cluster never had v2 data, so etcd_migrate has no record by which to judge a member of 3.6.
func TestEtcdUpgradeTo36GoesOnAfterAFailure(t *testing.T) {
	t.Parallel()
	need.Built(t, "library/etcd_migrate")
	c := newRollingCluster(t, etcdcluster.Config{Version: "3.5", Members: 2, NoV2: true})
	first := c.Members[0]
	first.Stop()
	first.Version = "3.6"
	first.Start()
	// The steps of an earlier run failed on the other member, before they stopped it.
	mark := filepath.Join(c.dir, "backups", "unfinished-3.6-m1.upgrade")
	if err := errors.Join(os.Mkdir(filepath.Dir(mark), 0o700), os.WriteFile(mark, nil, 0o600)); err != nil {
		t.Fatal(err)
	}

	c.mustRefuse(NewestCollection, "3.6", vars{"interlock_etcd_upgrade_etcdutl": "false"}, "Cannot tell whether m1 has v2 data")
	run, requests := c.upgrade(OldestLibrary, "3.6", nil)
	run.MustSucceed()
	if _, err := os.Stat(mark); err == nil || len(requests) != 1 || c.Members[1].Version != "3.6" {
		t.Fatalf("the rerun did %q, and of the mark stat says %v", requests, err)
	}
}

func TestEtcdUpgradeWithV2SwitchedOff(t *testing.T) {
	Long(t)
	t.Parallel()
	need.Built(t, "library/etcd_migrate")
	c := newRollingCluster(t, etcdcluster.Config{Version: "3.5", Members: 1})
	c.SetV2("/old", "data")
	member := c.Members[0]
	member.NoV2 = true
	member.Restart()

	c.mustRefuse(NewestCollection, "3.6", vars{"interlock_etcd_upgrade_data_dir": t.TempDir()}, "Cannot tell", "not the folders of an etcd member")
	c.mustRefuse(OldestLibrary, "3.6", vars{"interlock_etcd_upgrade_etcdutl": etcdcluster.Program(t, "3.6", "etcdutl")}, "Cannot tell", "3.5 release")

	// The release that the tests have is recent enough, so the table is moved past it.
	later := vars{"_upgrade_minimums": vars{"3.6": vars{"release": "3.5.100", "only_with_auth": false}}}
	c.mustRefuse(NewestCollection, "3.6", later, "m0 runs 3.5.", "3.5.100 or later")

	run, requests := c.upgrade(OldestLibrary, "3.6", nil, "--check")
	if run.MustSucceed(); len(requests) > 0 || !strings.Contains(run.Output, "WARNING: a real run stops") {
		t.Fatalf("check mode did %q and said:\n%s", requests, run.Output)
	}

	run, _ = c.upgrade(NewestCollection, "3.6", nil)
	run.MustFail("v2 data remains on m0 after a new snapshot")
	if member.Version != "3.5" || len(member.Flags) != 1 {
		t.Fatalf("the member was left on %s with %q", member.Version, member.Flags)
	}
}

func TestEtcdUpgradeNeedsTheOthersHealthy(t *testing.T) {
	Long(t)
	t.Parallel()
	c := newRollingCluster(t, etcdcluster.Config{Version: "3.5", NoV2: true})
	c.EnableV3Auth("s3cret")
	login := vars{"interlock_etcd_user": "root", "interlock_etcd_password": "s3cret"}

	run, requests := c.upgrade(OldestLibrary, "3.6", with(login, vars{"installs": "3.5"}), "-vvv")
	run.MustFail("They must install it and restart the member")
	if len(requests) != 1 || strings.Contains(run.Output, "s3cret") {
		t.Fatalf("the run did %q and said:\n%s", requests, run.Output)
	}

	// The first follower dies when only the leader is left.
	dead := c.Members[slices.IndexFunc(c.Members, func(m *etcdcluster.Member) bool { return strings.HasPrefix(requests[0], m.Name) })]
	c.served = func(requests []string) {
		if len(requests) == 2 {
			c.StartAll()
			dead.Kill()
		}
	}
	run, requests = c.upgrade(NewestCollection, "3.6", with(login, vars{"interlock_etcd_upgrade_timeout": 14}))
	if run.MustFail("may not stop", dead.Name+" is not healthy"); len(requests) != 2 {
		t.Fatalf("the run did %q", requests)
	}
	c.mustRefuse(OldestLibrary, "3.6", login, dead.Name+" does not answer")
}

func TestEtcdUpgradeRefusesAuthenticationBefore35(t *testing.T) {
	t.Parallel()
	c := newRollingCluster(t, etcdcluster.Config{Members: 1})
	c.EnableV3Auth("s3cret")
	c.mustRefuse(NewestCollection, "3.5", vars{"interlock_etcd_user": "root", "interlock_etcd_password": "s3cret"}, "with authentication on")
}

func TestEtcdUpgradeWithALearnerAndHTTPApart(t *testing.T) {
	Long(t)
	t.Parallel()
	cluster := etcdcluster.Start(t, etcdcluster.Config{Version: "3.5", NoV2: true, SplitHTTP: true, Flags: patientElections})
	cluster.AddLearner().Start()
	c := rollWith(t, cluster)
	// The learner is the group's first host, and can save no snapshot.
	learner := "[etcd]\n" + c.Members[3].Name + "\n"
	c.playbook.Inventory = learner + c.playbook.Inventory

	run, requests := c.upgrade(NewestCollection, "3.6", nil)
	run.MustSucceed()
	c.wantLeaderLast(requests)
	if version := run.Task("Wait until the cluster has the new version").Text("cluster_version"); version != "3.6.0" {
		t.Fatalf("the cluster's version is %q", version)
	}
}

func TestEtcdUpgradeMendsOneOfTwo(t *testing.T) {
	Long(t)
	t.Parallel()
	c := newRollingCluster(t, etcdcluster.Config{Members: 2})
	run, _ := c.upgrade(OldestLibrary, "3.5", vars{"installs": "down"})
	run.MustFail("The roll stopped at")
	// The failed run could not leave its turn, for lack of a quorum.
	run, requests := c.upgrade(NewestCollection, "3.5", vars{"interlock_etcd_upgrade_timeout": 30})
	if run.MustSucceed(); len(requests) != 2 {
		t.Fatalf("the rerun did %q", requests)
	}
}

func TestEtcdUpgradeTurnTimeout(t *testing.T) {
	t.Parallel()
	c := newRollingCluster(t, etcdcluster.Config{Members: 1})
	c.playbook.Files["upgrade.yml"] = `
- {name: look, quorum_gate: {product: etcd, state: surveyed, endpoints: "{{ interlock_etcd_upgrade_member_url }}"}}
- fail: {msg: seen enough}`
	const variable = "interlock_etcd_upgrade_turn_timeout"
	for _, setup := range []Setup{OldestLibrary, NewestCollection} {
		for want, given := range map[time.Duration]vars{30 * time.Minute: nil, 2 * time.Hour: {variable: 7200}} {
			run, _ := c.upgrade(setup, "3.5", given)
			var seen spec.QuorumGateResult
			run.MustFail("seen enough").Task("look").Decode(t, &seen)
			if len(seen.Turns) != 1 || (time.Until(seen.Turns[0].Expires)-want).Abs() > 5*time.Minute {
				t.Errorf("with %v, want a turn of %s, got %+v", given, want, seen.Turns)
			}
		}
	}
	c.mustRefuse(NewestCollection, "3.5", vars{variable: 0}, "must be more than zero")
}
