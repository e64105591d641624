package effect

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

func checkRows[T any](t *testing.T, rows []row[T], examples map[string]string) {
	t.Helper()
	var first []string
	for example := range maps.Keys(examples) {
		name, _, _ := strings.Cut(example, " ")
		first = append(first, name)
	}
	seen := map[string]bool{}
	for _, r := range rows {
		names := strings.Fields(r.names)
		for _, name := range names {
			if seen[name] {
				t.Errorf("%s is in two rows", name)
			}
			seen[name] = true
		}
		if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(first, name) }) {
			t.Errorf("no example begins with %s", names[0])
		}
	}
}

func TestEveryModuleAndProgramRowIsReached(t *testing.T) {
	checkRows(t, moduleRows(), moduleExamples)
	checkRows(t, programRows(), shellExamples)
}

// No row of another table, and no other phrase, may hide a product's.
func TestEveryProductCommandIsReached(t *testing.T) {
	for program, list := range phrases() {
		for _, p := range list {
			text := program + " " + strings.Join(p.words, " ")
			effects := shell(text)
			if len(effects) != 1 || effects[0].Kind != p.kind && (p.kind != Use || effects[0].Kind != Probe) {
				t.Errorf("%s should %s, not: %s", text, p.kind, describe(effects))
			} else if got := effects[0].Product(); got != nil && got != p.product {
				t.Errorf("%s is about %s, not %s", text, got.Name, p.product.Name)
			}
		}
	}
	for p := range product.All() {
		for client := range strings.FieldsSeq(strings.ReplaceAll(p.Clients, "*", "x")) {
			if effects := shell(client + " frobnicate"); len(effects) != 1 || effects[0].Service != p.Name {
				t.Errorf("%s does not reach %s: %s", client, p.Name, describe(effects))
			}
		}
	}
}

func TestDetails(t *testing.T) {
	for text, holds := range map[string]func(Effect) bool{
		"systemd name: a, state: restarted, no_block: true":          func(e Effect) bool { return e.Hasty },
		"command cmd: systemctl restart --no-block a":                func(e Effect) bool { return e.Hasty },
		"command cmd: pg_ctl start, _async: 9, _poll: 0":             func(e Effect) bool { return e.Hasty && !e.Awaited },
		"command cmd: pg_ctl start, _async: 9, _poll: 5":             func(e Effect) bool { return !e.Hasty && e.Awaited },
		"shell cmd: 'service a restart &'":                           func(e Effect) bool { return e.Hasty },
		"systemd daemon_reload: true, scope: user":                   func(e Effect) bool { return e.UserScope },
		"command cmd: systemctl --user start a":                      func(e Effect) bool { return e.UserScope },
		"command cmd: systemctl reload a":                            func(e Effect) bool { return e.IfRunning },
		"service name: a, state: reloaded":                           func(e Effect) bool { return !e.IfRunning },
		"apt name: a, state: latest":                                 func(e Effect) bool { return e.Upgrade && !e.Pinned && !e.Unstarted },
		"apt name: a=1.2, policy_rc_d: 101":                          func(e Effect) bool { return e.Upgrade && e.Pinned && e.Unstarted },
		"get_url url: 'https://a/b', dest: /b":                       func(e Effect) bool { return e.TLS },
		"uri url: 'https://a/b', validate_certs: false":              func(e Effect) bool { return !e.TLS },
		"command cmd: 'curl -sk https://a'":                          func(e Effect) bool { return !e.TLS },
		"mount fstype: nfs4, state: mounted":                         func(e Effect) bool { return e.NetworkFS },
		"synchronize src: a, dest: /b":                               func(e Effect) bool { return e.OnOwnHost },
		"command cmd: etcdctl member list":                           func(e Effect) bool { return e.Kind == Probe && e.Remote && e.Name == Members },
		"command cmd: /opt/shop/bin/shopctl sync":                    func(e Effect) bool { return e.CalledLike("shopd") && !e.CalledLike("sho") },
		"lineinfile path: /etc/postgresql/a.conf, line: port = 1":    func(e Effect) bool { return e.RestartSetting == "port" },
		"lineinfile path: /etc/postgresql/a.conf, line: '#port = 1'": func(e Effect) bool { return e.RestartSetting == "" },
	} {
		if e := Of(call(t, text))[0]; !holds(e) {
			t.Errorf("%s: %#v", text, e)
		}
	}
}

func TestMounts(t *testing.T) {
	for _, text := range []string{
		"docker_container name: a, volumes: ['/etc/a/:/a:ro', 'data:/data'], mounts: [{source: '{{dir}}/b', target: /b}]",
		"command cmd: 'docker run -d --name a -v /etc/a:/a -v data:/data --mount type=bind,source={{dir}}/b,target=/b image'",
	} {
		if diff := cmp.Diff([]Mount{{"/etc/a", "/a"}, {"{{dir}}/b", "/b"}}, Of(call(t, text))[0].Mounts); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}
