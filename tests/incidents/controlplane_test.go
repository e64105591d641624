//go:build e2e

package incidents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/lab"
)

const (
	etcdURL    = "http://" + lab.ControllerAddr + ":2379"
	configPath = "/etc/apiserver/config.yaml"
)

// controlPlane is masters that have the apiserver program, and their etcd.
type controlPlane struct {
	*lab.Lab
	masters  []*lab.Host
	client   http.Client
	stopEtcd func()
}

func newControlPlane(t *testing.T, masters int) *controlPlane {
	need.Built(t, "library/etcd_migrate")
	c := &controlPlane{Lab: lab.New(t), stopEtcd: func() {}}
	c.client.Transport = &http.Transport{DialContext: c.DialContext, DisableKeepAlives: true}
	program := filepath.Join(t.TempDir(), "apiserver")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "./apiserver")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	c.masters = c.Boot(t, masters)
	for _, master := range c.masters {
		master.Install(t, program, "/srv/apiserver")
	}
	return c
}

// startEtcd starts an empty etcd in place of any earlier one. No server may run.
func (c *controlPlane) startEtcd(t *testing.T) {
	t.Helper()
	c.stopEtcd()
	etcd := c.Command(etcdcluster.Program(t, "3.4", "etcd"), "--data-dir", t.TempDir(), "--enable-v2=true",
		"--listen-client-urls", etcdURL, "--advertise-client-urls", etcdURL)
	if err := etcd.Start(); err != nil {
		t.Fatal(err)
	}
	c.stopEtcd = func() {
		_ = etcd.Process.Kill()
		_ = etcd.Wait()
	}
	t.Cleanup(c.stopEtcd)
	lab.Eventually(t, func() error { return c.ask("GET", "/v2/keys", "", new(any)) })
	for _, master := range c.masters {
		master.Run(t, ": > /srv/acked")
	}
}

// startUnits starts an empty etcd, and each master's server as a unit, on v2.
func (c *controlPlane) startUnits(t *testing.T) {
	t.Helper()
	for _, master := range c.masters {
		master.Run(t, "! systemctl -q is-active apiserver || systemctl stop apiserver")
	}
	c.startEtcd(t)
	for _, master := range c.masters {
		master.Put(t, configPath, "storage-backend: etcd2\n", 0o644)
		startUnit(t, master, "apiserver", "/srv/apiserver --config "+configPath+" --etcd "+etcdURL)
	}
	awaitWrite(t, "etcd2", c.masters...)
}

// awaitWrite waits until each master's server writes once more through the backend.
func awaitWrite(t *testing.T, backend string, masters ...*lab.Host) {
	t.Helper()
	for _, master := range masters {
		count := "grep -c '^" + backend + " ' /srv/acked || true"
		master.WaitFor(t, fmt.Sprintf("[ $(%s) -gt %s ]", count, master.Run(t, count)))
	}
}

func (c *controlPlane) ask(method, path, body string, answer any) error {
	request, err := http.NewRequest(method, etcdURL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s: %s (%w)", method, path, response.Status, data, err)
	}
	return json.Unmarshal(data, answer)
}

func (c *controlPlane) v3Keys(t *testing.T) map[string]bool {
	t.Helper()
	var answer struct{ Kvs []struct{ Key []byte } }
	if err := c.ask("POST", "/v3/kv/range", `{"key":"AA==","range_end":"AA==","keys_only":true}`, &answer); err != nil {
		t.Fatal(err)
	}
	keys := map[string]bool{}
	for _, pair := range answer.Kvs {
		keys[string(pair.Key)] = true
	}
	return keys
}

// lost returns the keys that etcd acknowledged to a server and that v3 lacks.
// Every v2 write after the migration is among them.
func (c *controlPlane) lost(t *testing.T) (lost []string) {
	t.Helper()
	var acked []string
	for _, master := range c.masters {
		acked = append(acked, strings.Fields(master.Run(t, "cut -d ' ' -f 2 /srv/acked"))...)
	}
	v3 := c.v3Keys(t)
	for _, key := range acked {
		if !v3[key] {
			lost = append(lost, key)
		}
	}
	return lost
}

func (c *controlPlane) mustServeV3(t *testing.T, masters ...*lab.Host) {
	t.Helper()
	awaitWrite(t, "etcd3", masters...)
	if lost := c.lost(t); len(lost) > 0 {
		t.Fatalf("v3 lacks %d acknowledged keys, such as %s", len(lost), lost[0])
	}
}

func (c *controlPlane) mustNotHaveMigrated(t *testing.T) {
	t.Helper()
	if keys := c.v3Keys(t); len(keys) > 0 {
		t.Fatalf("v3 has %d keys", len(keys))
	}
}

// mustRefuse checks that a run fails, and leaves everything as it was.
func (c *controlPlane) mustRefuse(t *testing.T, p ansible.Playbook, says ...string) {
	t.Helper()
	mustNotChange(t, c.Play(t, p).MustFail(says...), c.masters...)
	c.mustNotHaveMigrated(t)
	awaitWrite(t, "etcd2", c.masters[0])
}

// editV3 applies an operation of etcd's gateway, such as "put", to a key.
func (c *controlPlane) editV3(t *testing.T, operation, key string) {
	t.Helper()
	body, _ := json.Marshal(map[string][]byte{"key": []byte(key)})
	if err := c.ask("POST", "/v3/kv/"+operation, string(body), new(any)); err != nil {
		t.Fatal(err)
	}
}

// migration is the runbook's input for servers that are units.
func migration(inventory, switchTasks string) ansible.Playbook {
	return ansible.Playbook{
		Inventory: inventory,
		Files:     map[string]string{"switch.yml": switchTasks},
		Vars: vars{
			"interlock_etcd_endpoints":               etcdURL,
			"interlock_etcd_migrate_units":           "apiserver",
			"interlock_etcd_migrate_switch":          "switch.yml",
			"interlock_etcd_migrate_require_content": []vars{{"path": configPath, "regexp": "^storage-backend: etcd3$"}},
			"interlock_etcd_migrate_health_url":      "http://127.0.0.1:8080/healthz",
		},
	}
}

const switchUnit = "- name: switch\n  raw: sed -i s/etcd2/etcd3/ " + configPath + "\n"
