//go:build e2e

package collection

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

func TestCollection(t *testing.T) {
	onBothVersions(t, func(t *testing.T, c controller) {
		c.install(t, archive(t))
		c.run(t, "ansible-galaxy collection verify --offline interlock.cluster")
		t.Run("ansible-doc", func(t *testing.T) { testAnsibleDoc(t, c) })
		l, h := boot(t)
		for _, part := range []struct {
			name string
			test func(*testing.T, controller, *lab.Lab, *lab.Host)
		}{
			{"uploads once", testUploadsOnce}, {"keywords", testKeywords}, {"become", testBecome},
			{"runbook", testRunbook}, {"folders and platforms", testFoldersAndPlatforms},
		} {
			t.Run(part.name, func(t *testing.T) {
				h.Run(t, "rm -rf {/root,/home/deploy,/var/tmp}/.interlock-*")
				part.test(t, c, l, h)
				want(t, h, "find /root /home /tmp /var/tmp -name 'ansible-tmp-*' -o -name '*-upload.*' -o -name '*-probe.*'", "")
			})
		}
	})
}

func testAnsibleDoc(t *testing.T, c controller) {
	var summaries map[string]string
	must(t, json.Unmarshal([]byte(c.run(t, "ansible-doc --json -l interlock.cluster")), &summaries))
	names := strings.Join(slices.Sorted(maps.Keys(summaries)), " ")
	var pages map[string]struct {
		Doc      struct{ Options map[string]any }
		Return   map[string]any
		Examples string
	}
	must(t, json.Unmarshal([]byte(c.run(t, "ansible-doc --json "+names)), &pages))
	for _, m := range spec.All() {
		name := spec.Collection + "." + m.Name
		page := pages[name]
		if summaries[name] != m.Summary || len(page.Doc.Options) != len(m.DeclaredOptions()) ||
			len(page.Return) != len(module.Returns(m.Result)) || !strings.Contains(page.Examples, name+":") {
			t.Errorf("%s is listed as %q, with the page %+v", name, summaries[name], page)
		}
	}
	if text := c.run(t, "ansible-doc "+names); !strings.Contains(text, "regular expression (RE2)") {
		t.Errorf("a nested option is not shown:\n%s", text)
	}
}

func testUploadsOnce(t *testing.T, c controller, l *lab.Lab, h *lab.Host) {
	run := c.play(t, l, ansible.Playbook{
		Args: []string{"-vvv"}, Env: []string{"ANSIBLE_PIPELINING=false", "ANSIBLE_PYTHON_INTERPRETER=/no/python"}, Tasks: `
- {name: hold, interlock.cluster.service_masked: {name: api}}
- {name: again, interlock.cluster.service_masked: name=api}
- name: cut the copy short, and plant two other versions
  raw: cd .interlock-0 && truncate -s 1000 service_masked-* && touch service_masked-young && touch -d '40 days ago' service_masked-old
- {name: release, interlock.cluster.service_masked: {name: api, state: unmasked, start: true}}`}).MustSucceed()
	run.Task("hold").Want(t, ansible.Changed)
	run.Task("again").Want(t, ansible.OK)
	run.Task("release").Want(t, ansible.Changed)
	if uploads := strings.Count(run.Output, "> PUT "); uploads != 2 {
		t.Errorf("want an upload for the first task and one after the damage, got %d", uploads)
	}
	want(t, h, `cd /root/.interlock-0; stat -c %U:%a .; ls | cut -d- -f2 | grep -v "$(sha256sum service_masked-??????* | cut -c-64)"`, "root:700 young")
}

func testKeywords(t *testing.T, c controller, l *lab.Lab, h *lab.Host) {
	const reason = "it's $(touch /run/injected) \"{{ 6 * 7 }}\" é\\\ninterlock-absent amd64"
	vaulted := c.run(t, "echo key > key; ansible-vault encrypt_string --vault-password-file key --name reason s3cret-reason")
	run := c.play(t, l, ansible.Playbook{
		Inventory: "h1\nelsewhere ansible_host=10.77.0.99 interlock_remote_dir=/absent",
		Files:     map[string]string{"reason": reason, "group_vars/all.yml": vaulted},
		Args:      []string{"-vvv", "--vault-password-file", c.dir + "/key"}, Text: `
- hosts: h1
  collections: [interlock.cluster]
  module_defaults:
    interlock.cluster.service_masked: {name: api}
  tasks:
    - {name: async, service_masked: {hold: async}, async: 600, poll: 1}
    - {name: check, service_masked: {hold: check}, check_mode: true, diff: true}
    - {name: odd, service_masked: {hold: odd, reason: "{{ lookup('file', 'reason') }}"}, diff: true, register: odd}
    - {name: echo, debug: {msg: "{{ odd.diff[0].after }}"}}
    - {name: quiet, service_masked: {hold: async, reason: "{{ reason }}"}, no_log: true}
    - {name: misspelt, service_masked: {hodl: a}, ignore_errors: true}
    - name: environment
      step_barrier: {path: $PLACE/barriers, name: run, step: 1, party: a, parties: [a], user: u, password: s3cret-password}
      environment: {PLACE: /run, PATH: /nowhere:/bin}
- hosts: elsewhere
  tasks:
    - name: delegated
      interlock.cluster.service_masked: {name: api, hold: "{{ item }}", state: unmasked}
      loop: [odd, check]
      delegate_to: h1
    - {name: local, interlock.cluster.step_barrier: {path: "{{ playbook_dir }}", name: run, state: surveyed}, delegate_to: localhost}`,
		Env: []string{"HOME=" + t.TempDir()},
	}).MustSucceed()
	for _, task := range []string{"async", "check", "quiet", "environment", "delegated"} {
		run.Task(task).Want(t, ansible.Changed)
	}
	run.Task("misspelt").Want(t, ansible.Failed, "did you mean hold?")
	run.Task("echo").Want(t, ansible.OK, strconv.Quote(reason))
	run.Task("local").Want(t, ansible.OK)
	if holds := run.Task("odd").Text("units.0.holds"); holds != `["async","odd"]` || !strings.Contains(run.Output, "+hold: check") {
		t.Errorf("check mode left the holds %s, or showed no diff", holds)
	}
	if strings.Contains(run.Output, "s3cret") {
		t.Errorf("a secret shows:\n%s", run.Output)
	}
	want(t, h, "systemctl show --value -p Description api; ls -d /run/injected /run/barriers", "Held down by Interlock: async (s3cret-reason) /run/barriers")
	h.WaitFor(t, "! ls -d /root/.ansible/tmp/ansible-tmp-*") // The async wrapper removes its own.
}

func testBecome(t *testing.T, c controller, l *lab.Lab, h *lab.Host) {
	h.Run(t, "echo 'Defaults:deploy requiretty' > /etc/sudoers.d/later.off")
	run := c.play(t, l, ansible.Playbook{Inventory: "h1 ansible_user=deploy ansible_become_password=sesame", Text: `
- hosts: all
  collections: [interlock.cluster]
  tasks:
    - {name: plain, service_masked: {name: api, hold: b}, ignore_errors: true}
    - {name: login shell, service_masked: {name: api, hold: b}, become: true, become_flags: -H -S -n -i}
    - {name: homeless, hold_info: {}, become: true, become_user: nobody}
    - {name: borrowed home, hold_info: {}, become: true, environment: {HOME: /home/deploy}}
    - {raw: mv /etc/sudoers.d/later.off /etc/sudoers.d/tty, become: true}
    - {name: terminal, service_masked: {name: api, hold: c}, become: true, vars: {ansible_pipelining: false}}
    - {name: forced terminal, service_masked: {name: api, hold: c}, vars: {ansible_user: root, ansible_ssh_extra_args: -tt}}`}).MustSucceed()
	run.Task("plain").Want(t, ansible.Failed, "needs root")
	run.Task("login shell").Want(t, ansible.Changed)
	run.Task("terminal").Want(t, ansible.Changed)
	run.Task("forced terminal").Want(t, ansible.OK)
	want(t, h, "stat -c %U:%a:%n {/root,/home/deploy,/var/tmp}/.interlock-*",
		"root:700:/root/.interlock-0 deploy:700:/home/deploy/.interlock-1000 root:700:/var/tmp/.interlock-0 nobody:700:/var/tmp/.interlock-65534")
}

func testRunbook(t *testing.T, c controller, l *lab.Lab, h *lab.Host) {
	c.play(t, l, ansible.Playbook{
		Path: "interlock.cluster.scaleup", Inventory: "[nodes]\nold ansible_host=10.77.0.99\n[new_nodes]\nh1",
		Vars: map[string]any{"interlock_scaleup_prerequisites": "hold.yml", "interlock_scaleup_join_node": "join.yml"},
		Files: map[string]string{
			"hold.yml": "- service_masked: {name: db, allow_missing: true, hold: scaleup}",
			"join.yml": "- interlock.cluster.service_masked: {name: db, hold: joined}",
		},
	}).MustSucceed()
	want(t, h, "systemctl show --value -p Description db", "Held down by Interlock: joined, scaleup")
}

func testFoldersAndPlatforms(t *testing.T, c controller, l *lab.Lab, h *lab.Host) {
	h.Run(t, `cd /srv; mkdir -p noexec full open/below loose/.interlock-0 link theirs/.interlock-0 'a b'
		mount -t tmpfs -o noexec tmpfs noexec; mount -t tmpfs -o size=1m tmpfs full
		chmod 775 open loose/.interlock-0; ln -s /root link/.interlock-0; chown deploy theirs/.interlock-0
		printf '#!/bin/sh\necho "$PLATFORM"\n' > /root/uname; chmod +x /root/uname`)
	c.run(t, "echo >> ansible_collections/interlock/cluster/binaries/linux-arm64/hold_info")
	folders := [][2]string{
		{"/srv/noexec", "mounted noexec"}, {"/srv/full", "No space left"}, {"/srv/open/below", "another user can write"},
		{"/srv/loose", "only this user"}, {"/srv/link", "only this user"}, {"/srv/theirs", "only this user"}, {"srv", "absolute path"},
	}
	var tasks strings.Builder
	for _, folder := range folders {
		tasks.WriteString("    - {name: " + folder[0] + ", service_masked: {name: api}, vars: {interlock_remote_dir: " + folder[0] + "}}\n")
	}
	run := c.play(t, l, ansible.Playbook{Text: `
- hosts: all
  collections: [interlock.cluster]
  ignore_errors: true
  tasks:
` + tasks.String() + `
    - {name: chosen, service_masked: {name: api, state: unmasked}, vars: {interlock_remote_dir: "/srv/{{ 'a b' }}"}}
    - {name: next folder, service_masked: {name: api, state: unmasked}, environment: {HOME: /srv/noexec}}
    - raw: mount --bind /root/uname /usr/bin/uname
    - {name: arm64, service_masked: {}, environment: {PLATFORM: Linux aarch64}}
    - {name: damaged, hold_info: {}, environment: {PLATFORM: Linux aarch64}}
    - {name: s390x, service_masked: {}, environment: {PLATFORM: Linux s390x}}
    - {name: macOS, service_masked: {}, environment: {PLATFORM: Darwin arm64}}
    - {name: Windows, service_masked: {}, vars: {ansible_shell_type: powershell}}`}).MustSucceed()
	for _, folder := range folders {
		run.Task(folder[0]).Want(t, ansible.Failed, "cannot run service_masked", folder[0], folder[1])
	}
	run.Task("chosen").Want(t, ansible.OK)
	run.Task("next folder").Want(t, ansible.OK)
	want(t, h, "find /srv /var/tmp -name 'service_masked-*' -printf '%h\n'", "/srv/a b/.interlock-0 /var/tmp/.interlock-0")
	run.Task("arm64").Want(t, ansible.OK, "arm64 service_masked")
	run.Task("damaged").Want(t, ansible.Failed, "wrong checksum")
	run.Task("s390x").Want(t, ansible.Failed, "the host is Linux s390x", "Linux on amd64 and arm64")
	run.Task("macOS").Want(t, ansible.Failed, "the host is Darwin arm64")
	run.Task("Windows").Want(t, ansible.Failed, "the host is Windows")
}
