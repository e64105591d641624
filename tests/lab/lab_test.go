//go:build e2e

package lab

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

func TestHosts(t *testing.T) {
	t.Parallel()
	l := New(t)
	hosts := l.Boot(t, 2)
	first, second := hosts[0], hosts[1]

	first.Put(t, "/etc/it's/kept", "kept\n", 0o600)
	for _, restart := range []func(testing.TB){first.Reboot, first.Crash} {
		first.Put(t, "/run/lost", "", 0o600)
		restart(t)
		if first.Exists(t, "/run/lost") || first.Read(t, "/etc/it's/kept") != "kept\n" {
			t.Error("a restart must empty /run and keep /etc")
		}
	}
	if second.Exists(t, "/etc/it's") {
		t.Error("hosts share files")
	}
	if routes := first.Run(t, "ip route show default"); routes != "" {
		t.Errorf("there is a route out: %s", routes)
	}

	second.Disconnect(t)
	run := l.Play(t, ansible.Playbook{Tasks: "- raw: hostname"}).MustFail()
	run.TaskOn("h2", "raw").Want(t, ansible.Unreachable)
	if got := run.TaskOn("h1", "raw").Text("stdout_lines.0"); got != "h1" {
		t.Errorf("h1 calls itself %q", got)
	}
	second.Reconnect(t)
	l.Play(t, ansible.Playbook{Inventory: "h2", Tasks: "- systemd: {name: ssh, state: started}"}).
		Task("systemd").Want(t, ansible.OK)
}

func TestKubeletRunsAStaticPod(t *testing.T) {
	t.Parallel()
	l := New(t)
	h := l.Boot(t, 1)[0]
	h.StartKubelet(t)
	h.Put(t, ManifestDir+"/web.yaml", Pod("web", "--listen=:8080", "--say=hello"), 0o600)

	client := http.Client{Transport: &http.Transport{DialContext: l.DialContext}}
	Eventually(t, func() error {
		response, err := client.Get("http://" + h.Addr + ":8080")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); string(body) != "hello" {
			return fmt.Errorf("the pod answers %q", body)
		}
		return nil
	})
	if tries := h.Run(t, "nstat --ignore --zeros --noupdate IpOutNoRoutes | awk 'NR == 2 { print $2 }'"); tries != "0" {
		t.Errorf("the host tried %s times to reach an address outside the lab", tries)
	}
}

func TestCrashedLabIsRemovedAndLiveOneKept(t *testing.T) {
	if os.Getenv("LAB_VICTIM") != "" {
		l := New(t)
		systemd, _ := l.Boot(t, 1)[0].initPID()
		server := l.Command("sh", "-c", "echo $$; exec sleep 600")
		stdout, _ := server.StdoutPipe()
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		serverPID, _ := bufio.NewReader(stdout).ReadString('\n')
		fmt.Println(l.dir, systemd, serverPID)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	t.Parallel()
	live := New(t).Boot(t, 1)[0]

	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "LAB_VICTIM=1")
	stdin, _ := victim.StdinPipe()
	defer stdin.Close()
	stdout, _ := victim.StdoutPipe()
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = victim.Process.Kill()
	_ = victim.Wait()
	var dir, systemd, server string
	if _, err := fmt.Sscan(line, &dir, &systemd, &server); err != nil || !strings.HasPrefix(dir, labsDir) {
		t.Fatalf("the victim said %q", line)
	}

	Eventually(t, func() error {
		New(t)
		for _, path := range append(cgroups(dir), dir, "/proc/"+systemd+"/exe", "/proc/"+server+"/exe") {
			if _, err := os.Stat(path); err == nil {
				return fmt.Errorf("%s is left", path)
			}
		}
		return nil
	})
	live.WaitUp(t)
	live.Run(t, "touch /etc/still-writable")
}
