package lab

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// A keeper is a process that holds namespaces open. It prints a line when they
// are ready and exits when its standard input closes, which also happens when
// the test process is killed.
type keeper struct {
	cmd   *exec.Cmd
	stdin io.Closer
}

func startKeeper(logPath string, unshareArgs ...string) (*keeper, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command("unshare", unshareArgs...)
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	k := &keeper{cmd: cmd, stdin: stdin}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		k.stop()
		output, _ := os.ReadFile(logPath)
		return nil, fmt.Errorf("making namespaces: %s", output)
	}
	return k, nil
}

func (k *keeper) pid() string { return strconv.Itoa(k.cmd.Process.Pid) }

func (k *keeper) network() string { return "/proc/" + k.pid() + "/ns/net" }

// enter returns the start of a command line that runs in the keeper's network.
func (k *keeper) enter() []string { return []string{"nsenter", "--net=" + k.network(), "--"} }

func (k *keeper) command(args ...string) *exec.Cmd {
	argv := append(k.enter(), args...)
	return exec.Command(argv[0], argv[1:]...)
}

// ip runs ip(8) commands in the keeper's network.
func (k *keeper) ip(commands ...string) error {
	cmd := k.command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	return run(cmd)
}

func (k *keeper) stop() {
	if k == nil {
		return
	}
	k.stdin.Close()
	_ = k.cmd.Wait() // How it ended does not matter.
}
