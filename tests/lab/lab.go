// Package lab boots hosts with real systemd and sshd for a test.
//
// A lab is a private network with no route out. Its controller, where
// Ansible runs, is 10.77.0.254, and its hosts h1, h2, ... are 10.77.0.1,
// 10.77.0.2, ... Every namespace belongs to a process that ends when the test
// process does, so labs cannot meet, and a crash leaves only folders and empty
// cgroups, which the next lab removes.
//
//	l := lab.New(t)
//	host := l.Boot(t, 1)[0]
//	l.Play(t, ansible.Playbook{Tasks: "- ping:"}).MustSucceed()
//	host.Run(t, "systemctl is-active ssh")
package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
)

// ControllerAddr is where the hosts reach a server started with [Lab.Command].
const ControllerAddr = "10.77.0.254"

// patience bounds the lab's own waits, generously, for a machine under load.
const patience = 3 * time.Minute

// Lab is a controller and the hosts that it reaches. Parallel subtests may share one.
type Lab struct {
	dir        string
	base       string // the root file system under every host's overlay
	lock       *os.File
	controller *keeper

	mu    sync.Mutex
	hosts []*Host
}

// New makes a lab without hosts, and removes it when the test ends.
func New(t testing.TB) *Lab {
	t.Helper()
	need.Root(t)
	for _, program := range []string{"systemd-nspawn", "unshare", "nsenter", "ip", "ssh", "ssh-keygen"} {
		need.Command(t, program)
	}
	l := &Lab{base: filepath.Join(filepath.Dir(need.Tool(t, "lab-base/packages")), "root")}

	var err error
	if l.dir, l.lock, err = claim(); err != nil {
		t.Fatalf("making a lab: %v", err)
	}
	t.Cleanup(func() {
		if err := l.close(); err != nil {
			t.Errorf("removing the lab: %v", err)
		}
	})
	if err := errors.Join(l.startController(), l.configureSSH(), os.Mkdir(l.sharedDir(), 0o755)); err != nil {
		t.Fatalf("making a lab: %v", err)
	}
	return l
}

// Boot adds n hosts and returns them once they answer over ssh.
func (l *Lab) Boot(t testing.TB, n int) []*Host {
	t.Helper()
	hosts := make([]*Host, n)
	l.mu.Lock()
	for i := range hosts {
		hosts[i] = newHost(l, len(l.hosts)+1)
		l.hosts = append(l.hosts, hosts[i])
	}
	l.mu.Unlock()

	for _, h := range hosts {
		if err := h.powerOn(); err != nil {
			t.Fatalf("booting %s: %v", h.Name, err)
		}
	}
	for _, h := range hosts {
		h.WaitUp(t)
	}
	return hosts
}

// Hosts returns every host, in order of booting.
func (l *Lab) Hosts() []*Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.hosts)
}

// Eventually waits until check returns nil, and ends the test with its last
// error if that takes minutes.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", patience, err)
		}
		time.Sleep(pause)
	}
}

// sharedDir is mounted read-only at /opt/lab in every host.
func (l *Lab) sharedDir() string { return filepath.Join(l.dir, "shared") }

func (l *Lab) close() error {
	defer l.lock.Close()
	for _, h := range l.Hosts() {
		h.keeper.stop()
	}
	l.controller.stop()
	return remove(l.dir)
}

// run runs a command and puts its output in the error.
func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return nil
}
