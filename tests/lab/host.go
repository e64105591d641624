package lab

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

//go:embed boot.sh
var bootScript string

const maxHosts = 32

// Host is a Debian machine with systemd, sshd and Python. Its files outlast a
// reboot. Its methods enter it directly, so they work while it is unreachable.
type Host struct {
	Name string // h1, h2, ...; the other hosts and Ansible resolve it
	Addr string

	lab    *Lab
	dir    string
	keeper *keeper
}

func hostName(n int) string { return fmt.Sprintf("h%d", n) }
func hostAddr(n int) string { return fmt.Sprintf("10.77.0.%d", n) }

func newHost(l *Lab, n int) *Host {
	return &Host{Name: hostName(n), Addr: hostAddr(n), lab: l, dir: filepath.Join(l.dir, hostName(n))}
}

// Command prepares a bash script that runs on the host as root and stops at
// its first error. Start daemons with systemd-run or a unit, not from here.
func (h *Host) Command(script string) *exec.Cmd {
	pid, err := h.initPID()
	cmd := exec.Command("nsenter", "--target", pid, "--all", "--root", "--wd", "--", "/bin/bash", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"}
	cmd.WaitDelay = 10 * time.Second
	if err != nil {
		cmd.Err = err
	}
	return cmd
}

// Try runs a script and returns its standard output without the final
// newlines. The error holds its standard error.
func (h *Host) Try(script string) (string, error) {
	output, err := h.pipe(script, nil)
	return strings.TrimRight(output, "\n"), err
}

// Run is [Host.Try] for a script that must succeed.
func (h *Host) Run(t testing.TB, script string) string {
	t.Helper()
	output, err := h.Try(script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// WaitFor runs a script until it succeeds.
func (h *Host) WaitFor(t testing.TB, script string) {
	t.Helper()
	Eventually(t, func() error {
		_, err := h.Try(script)
		return err
	})
}

// Put writes a file atomically, making its folders.
func (h *Host) Put(t testing.TB, path, content string, mode fs.FileMode) {
	t.Helper()
	h.put(t, path, strings.NewReader(content), mode)
}

// Install copies a program from this machine to the host.
func (h *Host) Install(t testing.TB, local, path string) {
	t.Helper()
	file, err := os.Open(local)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	h.put(t, path, file, 0o755)
}

// Read returns a file's exact content.
func (h *Host) Read(t testing.TB, path string) string {
	t.Helper()
	content, err := h.pipe("cat "+Quote(path), nil)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Exists reports whether there is a file, folder or link at path.
func (h *Host) Exists(t testing.TB, path string) bool {
	t.Helper()
	return h.Run(t, fmt.Sprintf("if [ -e %[1]s ] || [ -L %[1]s ]; then echo yes; fi", Quote(path))) == "yes"
}

// Path returns where this machine sees one of the host's files or sockets,
// until the host restarts.
func (h *Host) Path(t testing.TB, path string) string {
	t.Helper()
	pid, err := h.initPID()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join("/proc", pid, "root", path)
}

// Reboot shuts the host down in order and returns when it is up again.
func (h *Host) Reboot(t testing.TB) {
	t.Helper()
	h.restart(t, func(string) error {
		_, err := h.Try("systemctl reboot")
		return err
	})
}

// Crash kills every process at once, and returns when the host is up again.
// Unlike a power cut, it loses no write that the kernel has accepted.
func (h *Host) Crash(t testing.TB) {
	t.Helper()
	h.restart(t, func(systemd string) error {
		if err := os.WriteFile(filepath.Join(h.dir, "crashed"), nil, 0o644); err != nil {
			return err
		}
		return run(exec.Command("bash", "-c", "kill -KILL "+systemd))
	})
}

// Disconnect pulls the host's network cable. It goes on running.
func (h *Host) Disconnect(t testing.TB) {
	t.Helper()
	h.setLink(t, "down")
	h.hangUp()
}

// Reconnect undoes [Host.Disconnect].
func (h *Host) Reconnect(t testing.TB) {
	t.Helper()
	h.setLink(t, "up")
	h.WaitUp(t)
}

// WaitUp waits until the host answers over ssh.
func (h *Host) WaitUp(t testing.TB) {
	t.Helper()
	Eventually(t, func() error {
		if err := run(h.lab.ssh("-o", "ConnectTimeout=20", h.Addr, "true")); err != nil {
			console, _ := os.ReadFile(h.consolePath())
			return fmt.Errorf("%s does not answer: %w\nits console:\n%s", h.Name, err, console)
		}
		return nil
	})
}

// Quote makes text one word of a shell script.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (h *Host) pipe(script string, input io.Reader) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := h.Command(script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("on %s: %s: %w\n%s%s", h.Name, script, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func (h *Host) put(t testing.TB, path string, content io.Reader, mode fs.FileMode) {
	t.Helper()
	script := fmt.Sprintf(`mkdir -p %[1]s; new=$(mktemp -p %[1]s .put.XXXXXX); cat > "$new"; chmod %[2]o "$new"; mv -T "$new" %[3]s`,
		Quote(filepath.Dir(path)), mode.Perm(), Quote(path))
	if _, err := h.pipe(script, content); err != nil {
		t.Fatal(err)
	}
}

func (h *Host) restart(t testing.TB, bringDown func(systemdPID string) error) {
	t.Helper()
	before, err := h.initPID()
	if err != nil {
		t.Fatal(err)
	}
	h.hangUp()
	failure := bringDown(before) // A command may die with the host.
	Eventually(t, func() error {
		now, err := h.initPID()
		if now == before {
			return errors.Join(fmt.Errorf("%s has not gone down", h.Name), failure)
		}
		return err
	})
	h.WaitUp(t)
}

// hangUp closes the shared ssh connection, if any, on which a new command would hang.
func (h *Host) hangUp() { _ = h.lab.ssh("-O", "exit", h.Addr).Run() }

func (h *Host) setLink(t testing.TB, state string) {
	t.Helper()
	if err := h.lab.controller.ip("link set "+h.Name+" "+state, "neigh flush to "+h.Addr); err != nil {
		t.Fatal(err)
	}
}

func (h *Host) consolePath() string { return filepath.Join(h.dir, "console.log") }

func (h *Host) cgroups() []string {
	groups := cgroups(h.lab.dir)
	for i := range groups {
		groups[i] = filepath.Join(groups[i], h.Name)
	}
	return groups
}

func (h *Host) powerOn() (err error) {
	names := "127.0.0.1 localhost\n"
	for n := 1; n <= maxHosts; n++ {
		names += hostAddr(n) + " " + hostName(n) + "\n"
	}
	if err := errors.Join(os.Mkdir(h.dir, 0o755), os.WriteFile(filepath.Join(h.dir, "hosts"), []byte(names), 0o644)); err != nil {
		return err
	}
	args := []string{
		"--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
		"bash", "-c", bootScript, "boot.sh", h.Name, h.dir, h.lab.base, h.lab.sharedDir(),
	}
	if h.keeper, err = startKeeper(h.consolePath(), append(args, h.cgroups()...)...); err != nil {
		return err
	}
	return errors.Join(
		h.lab.controller.ip("link add "+h.Name+" type veth peer name eth0 netns "+h.keeper.pid(), "link set "+h.Name+" master br0 up"),
		h.keeper.ip("addr add "+h.Addr+"/24 dev eth0", "link set eth0 up", "link set lo up"),
	)
}

var isInit = regexp.MustCompile(`(?m)^NSpid:.*\t1$`)

// initPID returns the id, on this machine, of the host's systemd.
func (h *Host) initPID() (string, error) {
	for _, group := range h.cgroups() {
		pids, _ := os.ReadFile(filepath.Join(group, "payload/init.scope/cgroup.procs"))
		for pid := range strings.FieldsSeq(string(pids)) {
			if status, _ := os.ReadFile("/proc/" + pid + "/status"); isInit.Match(status) {
				return pid, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not running", h.Name)
}
