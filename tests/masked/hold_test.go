//go:build e2e

package masked_test

import (
	"debug/elf"
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
)

func TestBinaryIsStaticAndSmall(t *testing.T) {
	path := need.Built(t, "library/service_masked")
	if info, err := os.Stat(path); err != nil || info.Size() >= 6e6 {
		t.Errorf("want under 6 MB, got %+v, %v", info, err)
	}
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP {
			t.Error("it is linked dynamically")
		}
	}
}

// withoutControlDir makes systemd as old versions are: blind to system.control.
const withoutControlDir = `
echo ManagerEnvironment=SYSTEMD_UNIT_PATH=/etc/systemd/system:/run/systemd/system:/run/systemd/transient:/lib/systemd/system >> /etc/systemd/system.conf
systemctl daemon-reexec
until systemctl show -p UnitPath | grep -qv control; do sleep 0.1; done
`

func TestHoldSurvivesEverything(t *testing.T) {
	for name, c := range map[string]struct{ setUp, loadState string }{
		"mask":     {"", "masked"},
		"fallback": {withoutControlDir, "loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			h := boot(t, map[string]string{
				"api.service": server,
				"web.service": "[Unit]\nWants=api.service\n" + server,
			}, c.setUp+"systemctl enable --now api web; cp /etc/systemd/system/api.service /root/api.service; echo '# new' >> /root/api.service")
			results := h.masked("name: api, hold: migration, reason: moving to etcd3", "name: api, hold: migration")
			results[0].Want(t, ansible.Changed)
			results[1].Want(t, ansible.OK)
			h.want("systemctl show --value -p LoadState api; cat /var/log/api.service", c.loadState+" start stop")
			h.want("systemctl status api | head -1 | grep -c 'migration (moving to etcd3)'", "1")
			h.wantHeld("api")

			h.lab.Play(t, ansible.Playbook{Text: `
- hosts: all
  tasks:
    - copy: {src: /root/api.service, remote_src: true, dest: /etc/systemd/system/api.service}
      notify: restart api
    - systemd: {name: api, masked: false, daemon_reload: true}
    - shell: systemctl unmask api; systemctl daemon-reload; systemctl restart web
  handlers:
    - {name: restart api, systemd: {name: api, state: restarted}}`}).MustFail().Task("restart api").Want(t, ansible.Failed)
			h.wantHeld("api")
			h.Reboot(t)
			h.WaitFor(t, "systemctl is-active web")
			h.wantHeld("api")
			h.want("systemctl show --value -p LoadState api; cat /var/log/api.service", c.loadState+" start stop")

			results = h.masked("name: api, hold: migration", "name: api, hold: migration, state: unmasked, start: true",
				"name: api, hold: migration, state: unmasked, start: true")
			results[0].Want(t, ansible.OK)
			wantText(t, results[1].Want(t, ansible.Changed), "units.0.active", "true")
			results[2].Want(t, ansible.OK)
			h.want("systemctl is-active api; systemctl is-enabled api; cmp /root/api.service /etc/systemd/system/api.service 2>&1", "active enabled")
		})
	}
}

func TestNothingStartsTheUnitWhileItStops(t *testing.T) {
	h := boot(t, map[string]string{
		"api.service":      server + "[Service]\nExecStop=/bin/sleep 0.3\n",
		"watchdog.service": "[Service]\nExecStart=/bin/sh -c 'while :; do systemctl start --no-block api; sleep 0.01; done'\n",
	}, "systemctl start api watchdog")
	h.masked("name: api")[0].Want(t, ansible.Changed)
	h.want("cat /var/log/api.service; systemctl is-active watchdog", "start stop active")
	h.wantHeld("api")
}

func TestUnitsStopAndStartInTheirOwnOrder(t *testing.T) {
	const logged = "[Service]\nType=oneshot\nRemainAfterExit=yes\n" +
		"ExecStart=/bin/sh -c 'sleep $DELAY; echo +%N >> /run/order'\nExecStop=/bin/sh -c 'sleep $DELAY; echo -%N >> /run/order'\n"
	h := boot(t, map[string]string{
		"db.service":  logged + "Environment=DELAY=0.3\n",
		"api.service": "[Unit]\nAfter=db.service\n" + logged + "Environment=DELAY=0\n",
		"web.service": "[Unit]\nAfter=api.service\n" + logged + "Environment=DELAY=0.3\n",
	}, "systemctl start db api web; rm /run/order")
	h.masked("name: [db, api, web]", "name: [web, api, db], state: unmasked, start: true")
	h.want("cat /run/order", "-web -api -db +db +api +web")
}

func TestAliasesAndTemplates(t *testing.T) {
	h := boot(t, map[string]string{"worker@.service": server, "worker@own.service": server}, `
		cp /etc/systemd/system/worker@.service /lib/systemd/system/vendor.service
		ln -s vendor.service /lib/systemd/system/nickname.service
		systemctl daemon-reload
		systemctl start vendor worker@a worker@b worker@own 'worker@x\x2dy'`)
	before := h.files()

	results := h.masked(`name: [nickname, vendor.service, worker@a, 'worker@x\x2dy']`, "name: nickname")
	wantText(t, results[0].Want(t, ansible.Changed), "units.0.name", "vendor.service")
	results[1].Want(t, ansible.OK)
	h.wantHeld("vendor", "nickname", "worker@a", `worker@x\x2dy`)
	h.want("systemctl is-active worker@b worker@own", "active active")

	results = h.masked("name: worker@, hold: all", "name: worker@.service, hold: all", `name: [nickname, 'worker@x\x2dy'], state: unmasked`)
	results[0].Want(t, ansible.Changed)
	results[1].Want(t, ansible.OK)
	wantText(t, results[2].Want(t, ansible.Changed), "warnings", "still held with worker@.service, by all")
	h.wantHeld("worker@b", "worker@own", "worker@new", `worker@x\x2dy`)
	h.want("cat /var/log/worker@{b,own}.service", "start stop start stop")

	h.masked("name: worker@, hold: all, state: unmasked, start: true")[0].Want(t, ansible.Changed)
	h.want("systemctl is-active worker@b worker@own worker@new", "active active inactive")
	h.wantHeld("worker@a")
	h.masked("name: [worker@a, nickname], state: unmasked, start: true")[0].Want(t, ansible.Changed)
	h.want("systemctl is-active worker@a vendor", "active active")
	h.wantFiles(before)
}

func TestTriggersAreHeldAndRestored(t *testing.T) {
	h := boot(t, map[string]string{
		"api.service":   server,
		"api.socket":    socket,
		"api.path":      "[Path]\nPathChanged=/root/poke\n[Install]\nWantedBy=paths.target\n",
		"often.timer":   "[Timer]\nOnCalendar=*:*:*\nAccuracySec=1ms\nUnit=api.service\n[Install]\nWantedBy=timers.target\n",
		"idle.timer":    "[Timer]\nOnCalendar=daily\nUnit=api.service\n[Install]\nWantedBy=timers.target\n",
		"echo.socket":   "[Socket]\nListenStream=127.0.0.1:7002\nAccept=yes\n",
		"echo@.service": "[Service]\nExecStart=/bin/echo hello\nStandardInput=socket\n",
	}, "systemctl enable idle.timer; systemctl enable --now api.socket api.path; systemctl enable --now often.timer; systemctl start echo.socket")
	const triggers = "api.socket api.path often.timer echo.socket idle.timer"
	before := h.files()

	results := h.masked("name: [api, echo@]", "name: [api, echo@]")
	wantText(t, results[0].Want(t, ansible.Changed), "units.0.triggers", `["api.path","api.socket","idle.timer","often.timer"]`)
	results[1].Want(t, ansible.OK)
	h.run("rm -f /var/log/api.service; date > /root/poke")
	h.wantHeld(strings.Fields("api " + triggers)...)
	h.Reboot(t)
	h.want("systemctl is-active api "+triggers+"; cat /var/log/api.service", strings.TrimSpace(strings.Repeat("inactive ", 6)))

	h.masked("name: [api, echo@], state: unmasked")[0].Want(t, ansible.Changed)
	h.want("systemctl is-active "+triggers, "active active active active inactive")
	h.want("cat < /dev/tcp/127.0.0.1/7002", "hello")
	h.WaitFor(t, "systemctl is-active api")
	h.wantFiles(before)
}

// The path starts the service at once, and systemd refuses the socket of a service that runs.
func TestSocketIsRestoredBeforeItsServiceIsWoken(t *testing.T) {
	h := boot(t, map[string]string{"api.service": server, "api.socket": socket, "api.path": "[Path]\nPathExists=/etc\n"},
		"systemctl start api.socket; systemctl start api.path")
	h.masked("name: api", "name: api, state: unmasked")[1].Want(t, ansible.Changed)
	h.want("systemctl is-active api.socket api.path", "active active")
}

func TestSocketHeldBesideItsService(t *testing.T) {
	h := boot(t, map[string]string{"api.service": "[Unit]\nRequires=api.socket\n" + server, "api.socket": socket}, "systemctl start api")
	before := h.files()
	for _, result := range h.masked("name: [api.socket, api]", "name: [api, api.socket], state: unmasked, start: true") {
		if result.Want(t, ansible.Changed).Get("warnings") != nil {
			t.Errorf("want no warning: %s", result)
		}
	}
	h.want("systemctl is-active api api.socket; cat /var/log/api.service", "active active start stop start")
	h.wantFiles(before)
}

func TestBadInputTouchesNothing(t *testing.T) {
	h := boot(t, map[string]string{
		"api.service": server, "controllers.service": server, "worker@.service": server,
		"audit.service": "[Unit]\nRefuseManualStop=yes\n" + server,
		"reset.service": server, "reset.service.d/~last.conf": "[Unit]\nAssertPathExists=\n",
	}, "systemctl start api audit reset; useradd plain")
	before := h.files()
	cases := [][2]string{
		{"name: [api, controllerz]", "did you mean controllers.service?"},
		{"name: [api, wroker@1]", "did you mean worker@1.service?"},
		{"name: controllerz, state: unmasked", "did you mean controllers.service?"},
		{"name: [api, '../api']", "not the name of a unit"},
		{"name: [api, audit]", "RefuseManualStop"},
		{"name: [api, reset]", "cannot hold reset.service"},
		{"name: api, hodl: x", "did you mean hold?"},
		{"name: api, hold: ../x", "option hold must be"},
		{"name: api, require_content: [{path: /a, regexp: '('}]", "require_content[0]: regexp is not valid"},
		{"name: api, require_content: [{regexp: a}]", "require_content[0].path is required"},
	}
	var options []string
	for _, c := range cases {
		options = append(options, c[0])
	}
	results := h.play(tasksFor(options...) + "- {service_masked: {name: api}, become: true, become_user: plain}")
	for i, c := range cases {
		results[i].Want(t, ansible.Failed, c[1])
	}
	results[len(cases)].Want(t, ansible.Failed, "needs root")
	h.want("cat /var/log/{api,audit,reset}.service", "start start start")
	h.wantFiles(before)
}

func TestAllowMissingHoldsAUnitBeforeItIsInstalled(t *testing.T) {
	h := boot(t, nil, "")
	results := h.masked("name: db, allow_missing: true", "name: db, allow_missing: true", "name: sql, allow_missing: true")
	results[0].Want(t, ansible.Changed)
	results[1].Want(t, ansible.OK)
	h.Put(t, "/lib/systemd/system/db.service", server, 0o644)
	h.Put(t, "/lib/systemd/system/maria.service", server, 0o644)
	h.run("ln -s maria.service /lib/systemd/system/sql.service; systemctl daemon-reload")
	h.wantHeld("db")
	results = h.masked("name: db, state: unmasked, start: true", "name: sql")
	results[0].Want(t, ansible.Changed)
	results[1].Want(t, ansible.Failed, "has become an alias of maria.service")
	h.want("systemctl is-active db", "active")
}

func TestCheckModeAndDiffChangeNothing(t *testing.T) {
	h := boot(t, map[string]string{"api.service": server, "db.service": server}, "systemctl start api")
	h.masked("name: db")[0].Want(t, ansible.Changed)
	before := h.files()
	results := h.play(tasksFor("name: api, reason: a test", "name: db", "name: db, state: unmasked, start: true",
		"name: api, state: unmasked, require_content: [{path: /etc/hostname, regexp: later}]",
		"name: db, state: unmasked, require_content: [{path: /etc/hostname, regexp: later}]"), "--check", "--diff")
	wantText(t, results[0].Want(t, ansible.Changed), "diff.0.after", "running: false\nblocked: true\nhold: default\n  reason: \"a test\"")
	results[1].Want(t, ansible.OK)
	wantText(t, results[2].Want(t, ansible.Changed), "diff.0.after", "running: true\nblocked: false\n")
	wantText(t, results[3].Want(t, ansible.OK), "warnings", "a real run fails here")
	results[4].Want(t, ansible.Failed, "refusing to release")
	h.wantFiles(before)
	h.want("cat /var/log/api.service", "start")
	h.wantHeld("db")
}

func TestReasonStaysText(t *testing.T) {
	h := boot(t, map[string]string{"api.service": server}, withoutControlDir)
	h.lab.Play(t, ansible.Playbook{Newest: true, Tasks: tasksFor(`name: api, reason: "100%n é\\\nAssertPathExists=\r[Service]\\"`)}).MustSucceed()
	h.wantHeld("api")
	h.want("systemctl show --value -p Description api", `Held down by Interlock: default (100%n é\ AssertPathExists= [Service]\)`)
}

func TestWhatDoesNotStopIsReported(t *testing.T) {
	h := boot(t, map[string]string{
		"slow.service":    server + "[Service]\nExecStop=/bin/sh -c 'until [ -e /run/go ]; do sleep 0.05; done'\n",
		"stays.service":   server + "[Service]\nKillMode=none\n",
		"api.service":     server,
		"sidecar.service": "[Unit]\nRequires=api.service\n" + server,
		"far.service":     "[Unit]\nPartOf=sidecar.service\n" + server,
		"deaf.service":    "[Service]\nExecStart=/bin/sleep infinity\nKillSignal=SIGCONT\nTimeoutStopSec=100ms\n",
		"app.target":      "[Unit]\nWants=slow.service\n",
	}, "systemctl start slow stays sidecar api far deaf")
	results := h.masked("name: stays", "name: stays", "name: [api, deaf, app.target]", "name: slow, timeout: 10")
	results[0].Want(t, ansible.Failed, "KillMode=none, and its processes still run")
	results[1].Want(t, ansible.Failed, "KillMode=none, and its processes still run")
	for _, warning := range []string{
		"stops sidecar.service along with api.service", "stops far.service along with sidecar.service",
		"deaf.service did not stop cleanly (result timeout", "app.target does not cover the units that it groups",
	} {
		wantText(t, results[2].Want(t, ansible.Changed), "warnings", warning)
	}
	results[3].Want(t, ansible.Failed, "timed out after 10s", "still waiting for slow.service to stop", "deactivating")
	h.run("touch /run/go")
	h.masked("name: slow")[0].Want(t, ansible.Changed)
	h.wantHeld("slow")
}
