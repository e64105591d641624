//go:build e2e

// Package masked_test runs service_masked through ansible-playbook, over ssh,
// against real systemd.
package masked_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

// server is a service that comes back whenever it can, and logs each start
// and each run of ExecStop= to /var/log/<unit>.
const server = `[Unit]
StartLimitIntervalSec=0
[Service]
ExecStartPre=/bin/sh -c 'echo start >> /var/log/%n'
ExecStart=/bin/sleep infinity
ExecStop=/bin/sh -c 'echo stop >> /var/log/%n'
Restart=always
RestartSec=20ms
[Install]
WantedBy=multi-user.target
`

const socket = "[Socket]\nListenStream=127.0.0.1:7001\n[Install]\nWantedBy=sockets.target\n"

const records = "/var/lib/interlock/holds/unit/"

// host is one test's own machine.
type host struct {
	*lab.Host
	t   *testing.T
	lab *lab.Lab
}

// boot starts a host that has the units in /etc/systemd/system, then runs setUp there.
func boot(t *testing.T, units map[string]string, setUp string) host {
	t.Helper()
	need.Built(t, "library/service_masked")
	t.Parallel()
	l := lab.New(t)
	h := host{l.Boot(t, 1)[0], t, l}
	for name, text := range units {
		h.Put(t, "/etc/systemd/system/"+name, text, 0o644)
	}
	h.run("systemctl daemon-reload\n" + setUp)
	return h
}

func (h host) run(script string) string {
	h.t.Helper()
	return h.Run(h.t, script)
}

// play runs tasks that may fail, and returns their results in order.
func (h host) play(tasks string, args ...string) []ansible.Result {
	h.t.Helper()
	text := "- hosts: all\n  ignore_errors: true\n  tasks:\n    " + strings.ReplaceAll(tasks, "\n", "\n    ")
	return h.lab.Play(h.t, ansible.Playbook{Text: text, Args: args}).MustSucceed().Results
}

// masked runs service_masked once for each set of options, in one play.
func (h host) masked(options ...string) []ansible.Result {
	h.t.Helper()
	return h.play(tasksFor(options...))
}

func tasksFor(options ...string) string {
	var tasks strings.Builder
	for _, o := range options {
		fmt.Fprintf(&tasks, "- service_masked: {%s}\n", o)
	}
	return tasks.String()
}

// want checks what a script prints, with any white space as one space.
func (h host) want(script, want string) {
	h.t.Helper()
	if got := strings.Join(strings.Fields(h.run("set +e\n"+script+"\ntrue")), " "); got != want {
		h.t.Fatalf("%s\nprinted %q, want %q", script, got, want)
	}
}

// wantHeld checks that units are down and that starting them fails.
func (h host) wantHeld(units ...string) {
	h.t.Helper()
	for _, unit := range units {
		h.want(fmt.Sprintf("systemctl is-active %[1]s; systemctl start %[1]s 2> /dev/null || echo refused; systemctl is-active %[1]s", lab.Quote(unit)),
			"inactive refused inactive")
	}
}

// files lists all that a hold could change on disk.
func (h host) files() string {
	h.t.Helper()
	return h.run(`cd /etc/systemd; find system -printf '%p %y %l\n' | sort; find system -type f -exec sha256sum {} + | sort
		find system.control ` + records + ` -mindepth 1 2> /dev/null | sort`)
}

func (h host) wantFiles(want string) {
	h.t.Helper()
	if diff := cmp.Diff(want, h.files()); diff != "" {
		h.t.Fatalf("the files differ (-want +got):\n%s", diff)
	}
}

// wantText checks that a key of a result holds a phrase.
func wantText(t *testing.T, result ansible.Result, key, phrase string) {
	t.Helper()
	if !strings.Contains(result.Text(key), phrase) {
		t.Fatalf("want %q in %s of %s", phrase, key, result)
	}
}
