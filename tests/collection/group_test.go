//go:build e2e

package collection

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/runbooks"
)

// Each gate asks for a path of its own, under which the server notes the login.
const groupPlaybook = `
- hosts: all
  collections: [interlock.cluster]
  module_defaults:
    group/interlock.cluster.etcd: {endpoints: "{{ etcd }}", user: root, password: "{{ secret }}"}
  vars:
    secret: s3cret
    bare: {product: http, state: surveyed, endpoints: "{{ web }}/bare-variable"}
    own: {product: http, state: surveyed, endpoints: "{{ web }}/own-variable", user: web, password: pw}
  tasks:
    - {name: etcd, quorum_gate: {product: etcd, state: surveyed, endpoints: "{{ etcd }}"}}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/{{ item }}"}
      loop: [first, second]
    - {quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/async"}, async: 60, poll: 1}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/token", token: t0ken}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/omitted", user: "{{ omit }}", password: "{{ omit }}"}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/same", user: root, password: "{{ secret }}"}
    - quorum_gate: product=http state=surveyed endpoints={{ web }}/own-password password=pw
    - quorum_gate: "{{ bare }}"
    - {quorum_gate: {}, args: "{{ own }}"}
    - {name: own user, quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/own-user", user: web}, ignore_errors: true}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/own-defaults"}
      module_defaults:
        interlock.cluster.quorum_gate: {user: web, password: pw}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/joined"}
      module_defaults:
        group/interlock.cluster.etcd: {user: "root:s3cret"}
    - quorum_gate: {product: http, state: surveyed}
      module_defaults:
        group/interlock.cluster.etcd: {endpoints: "{{ web }}/of-the-group", user: web, password: pw}
    - quorum_gate: {product: http, state: surveyed, endpoints: "{{ web }}/no-tls", ca_cert: "", client_cert: "", client_key: ""}
      module_defaults:
        group/interlock.cluster.etcd: {ca_cert: /absent, client_cert: /absent, client_key: /absent}
    - {quorum_gate: {product: consul, state: surveyed, endpoints: "{{ web }}/consul", timeout: 1}, ignore_errors: true}
`

func TestTheGroupsLoginStaysWithEtcd(t *testing.T) {
	onBothVersions(t, func(t *testing.T, c controller) {
		cluster := etcdcluster.Start(t, etcdcluster.Config{Version: "3.5", Members: 1, NoV2: true})
		cluster.EnableV3Auth("s3cret")
		var mutex sync.Mutex
		logins := map[string]string{}
		web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			mutex.Lock()
			defer mutex.Unlock()
			name, _, _ := strings.Cut(r.URL.Path[1:], "/")
			user, password, _ := r.BasicAuth()
			logins[name] = path.Join(user, password)
		}))
		defer web.Close()

		run := ansible.Play(t, runbooks.Setup{Newest: c.newest, Collection: true}.Install(t, ansible.Playbook{
			Text: groupPlaybook, Vars: map[string]any{"etcd": cluster.Endpoints(), "web": web.URL, "ansible_async_dir": c.dir},
		}))
		mutex.Lock()
		defer mutex.Unlock()
		if diff := cmp.Diff(map[string]string{
			"first": "", "second": "", "async": "", "token": "", "omitted": "", "bare-variable": "", "joined": "", "consul": "", "no-tls": "",
			"same": "root/s3cret", "own-password": "root/pw", "own-variable": "web/pw", "own-defaults": "web/pw", "of-the-group": "web/pw",
		}, logins); diff != "" {
			t.Errorf("the logins that arrived (-want +got):\n%s", diff)
		}
		if survey := run.MustSucceed().Task("etcd"); survey.Text("healthy") != "true" || survey.Text("auth_enabled") != "true" {
			t.Errorf("the gate did not log in to etcd: %s", survey)
		}
		run.Task("own user").Want(t, ansible.Failed, "needs password", "is for etcd")
	})
}
