package lab

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/interlock/interlock/tests/ansible"
)

//go:embed controller.sh
var controllerScript string

// Command prepares a command in the controller's network, where the hosts can
// be reached. It is killed with the lab at the latest.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	return l.controller.command(append([]string{name}, args...)...)
}

// DialContext connects from the controller to a numeric address. It fits
// http.Transport and gRPC's dialer.
func (l *Lab) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	namespace, err := os.Open(l.controller.network())
	if err != nil {
		return nil, err
	}
	defer namespace.Close()

	var conn net.Conn
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, network, address)
		}
	}()
	<-done
	return conn, err
}

// Play runs a playbook over ssh as root. The default inventory lists every
// host; in one of the test's own, a host's Name or Addr is enough to reach it.
func (l *Lab) Play(t testing.TB, p ansible.Playbook) *ansible.Run {
	t.Helper()
	return l.Start(t, p).Wait()
}

// Start is [Lab.Play] without the wait.
func (l *Lab) Start(t testing.TB, p ansible.Playbook) *ansible.Process {
	t.Helper()
	if p.Inventory == "" {
		for _, h := range l.Hosts() {
			p.Inventory += fmt.Sprintf("%s ansible_host=%s\n", h.Name, h.Addr)
		}
	}
	p.Wrapper = append(l.controller.enter(), p.Wrapper...)
	p.Env = append([]string{
		"ANSIBLE_SSH_ARGS=" + strings.Join(l.sshArgs(), " "),
		"ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		"ANSIBLE_TIMEOUT=60",
	}, p.Env...)
	return ansible.Start(t, p)
}

func (l *Lab) startController() (err error) {
	l.controller, err = startKeeper(filepath.Join(l.dir, "controller.log"), "--net", "bash", "-c", controllerScript)
	if err != nil {
		return err
	}
	return l.controller.ip("link set lo up", "link add br0 type bridge",
		// Otherwise the bridge's address changes as hosts join, and they keep the old one.
		"link set br0 address 02:77:00:00:00:fe",
		"addr add "+ControllerAddr+"/24 dev br0", "link set br0 up")
}

func (l *Lab) sshArgs() []string {
	return []string{
		"-F", filepath.Join(l.dir, "ssh_config"),
		"-o", "ControlMaster=auto", "-o", "ControlPersist=120", "-o", "ControlPath=" + filepath.Join(l.dir, "ssh-%r@%h"),
	}
}

func (l *Lab) ssh(args ...string) *exec.Cmd {
	return l.Command("ssh", append(l.sshArgs(), args...)...)
}

func (l *Lab) configureSSH() error {
	key, known := filepath.Join(l.dir, "key"), filepath.Join(l.dir, "known_hosts")
	if err := run(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", key)); err != nil {
		return err
	}
	hostKey, err := os.ReadFile(filepath.Join(l.base, "etc/ssh/ssh_host_ed25519_key.pub"))
	if err != nil {
		return err
	}
	if err := os.WriteFile(known, append([]byte("10.77.0.* "), hostKey...), 0o600); err != nil {
		return err
	}
	var config strings.Builder
	for n := 1; n <= maxHosts; n++ {
		fmt.Fprintf(&config, "Host %s\n  HostName %s\n", hostName(n), hostAddr(n))
	}
	// The algorithms are the cheapest in CPU.
	fmt.Fprintf(&config, `Host *
  User root
  IdentityFile %s
  IdentitiesOnly yes
  UserKnownHostsFile %s
  UpdateHostKeys no
  BatchMode yes
  ServerAliveInterval 10
  KexAlgorithms curve25519-sha256
  Ciphers aes128-gcm@openssh.com
`, key, known)
	return os.WriteFile(filepath.Join(l.dir, "ssh_config"), []byte(config.String()), 0o600)
}
