//go:build e2e

package collection

import (
	"debug/macho"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/internal/version"
	"github.com/interlock/interlock/modules/collection"
	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/lab"
)

var release = flag.Bool("release", false, "test the archives of make dist, and an install from git")

// released returns the path of a file that `make dist` has written.
func released(t *testing.T, name string) string {
	t.Helper()
	if !*release {
		t.Skip("run by make check-dist, since it builds for every platform")
	}
	return need.Built(t, name)
}

func unpackLinter(t *testing.T, c controller, platform string) {
	t.Helper()
	c.run(t, "tar -xzf "+lab.Quote(released(t, "interlock-"+version.Number+"-"+platform+".tar.gz")))
}

// wantFinding runs a linter on a copy of the unsafe example.
func wantFinding(t *testing.T, c controller, linter string) {
	t.Helper()
	example := filepath.Join(need.Checkout(t), "examples/etcd-migration/unsafe")
	output := c.run(t, fmt.Sprintf("cp -r %s .; %s lint unsafe/migrate.yml || echo exit $?", lab.Quote(example), linter))
	if !strings.Contains(output, "stale-service") || !strings.HasSuffix(output, "exit 1\n") {
		t.Errorf("%s printed:\n%s", linter, output)
	}
}

func wantModuleToRun(t *testing.T, c controller) {
	t.Helper()
	l, h := boot(t)
	c.play(t, l, ansible.Playbook{Tasks: "- interlock.cluster.service_masked: {name: api}"}).MustSucceed()
	want(t, h, "systemctl show --value -p LoadState api", "masked")
}

func TestReleasedArchives(t *testing.T) {
	checksums := released(t, "SHA256SUMS")
	onBothVersions(t, func(t *testing.T, c controller) {
		if checked := c.run(t, "cd "+lab.Quote(filepath.Dir(checksums))+"; sha256sum -c SHA256SUMS"); strings.Count(checked, ": OK") != 5 {
			t.Errorf("want five archives, got:\n%s", checked)
		}
		unpackLinter(t, c, "linux-amd64")
		wantFinding(t, c, "./interlock")
		c.install(t, released(t, collection.ArchiveName))
		wantModuleToRun(t, c)
	})
}

func TestReleasedLinterForMacOS(t *testing.T) {
	for platform, cpu := range map[string]macho.Cpu{"darwin-amd64": macho.CpuAmd64, "darwin-arm64": macho.CpuArm64} {
		c := controller{dir: t.TempDir()}
		unpackLinter(t, c, platform)
		binary, err := macho.Open(filepath.Join(c.dir, "interlock"))
		must(t, err)
		if binary.Cpu != cpu {
			t.Errorf("the linter for %s is for %v", platform, binary.Cpu)
		}
		binary.Close()
	}
}

// The kernel's binfmt_misc is shared with this machine, so the test calls qemu itself.
func TestReleasedArm64(t *testing.T) {
	c := controller{dir: t.TempDir()}
	unpackLinter(t, c, "linux-arm64")
	qemu := need.Command(t, "qemu-aarch64-static")
	wantFinding(t, c, qemu+" ./interlock")

	c.install(t, released(t, collection.ArchiveName))
	l, h := boot(t)
	h.Install(t, qemu, "/usr/bin/qemu")
	h.Put(t, "/usr/bin/uname", "#!/bin/sh\necho Linux aarch64\n", 0o755)
	var uploads string
	for _, m := range spec.All() {
		uploads += "- {interlock.cluster." + m.Name + ": {unknown: 1}, ignore_errors: true}\n"
	}
	c.play(t, l, ansible.Playbook{Tasks: uploads}).MustSucceed()

	for _, call := range [][3]string{
		{"service_masked", `{"name": "api"}`, `"holds":["default"]`},
		{"hold_info", `{}`, `"holding":true`},
		{"service_masked", `{"name": "api", "state": "unmasked", "start": true}`, `"active":true`},
		{"step_barrier", `{"path": "/run/b", "name": "r", "step": 1, "party": "a", "parties": "a"}`, `"reached":{"a":1}`},
		{"etcd_migrate", `{"endpoints": "http://127.0.0.1:2379", "timeout": 2}`, "127.0.0.1:2379"},
		{"kube_manifest_gate", `{"name": "api", "stat": "open"}`, "did you mean state?"},
	} {
		output, _ := h.Try("qemu /root/.interlock-0/" + call[0] + "-* <<< " + lab.Quote(call[1]))
		if !strings.Contains(output, call[2]) {
			t.Errorf("%s %s printed %q, want %s", call[0], call[1], output, call[2])
		}
	}
}

// This installs the last commit, not the working tree.
func TestInstallFromGitURL(t *testing.T) {
	archive := released(t, collection.ArchiveName)
	onBothVersions(t, func(t *testing.T, c controller) {
		c.run(t, "git clone -q "+lab.Quote("file://"+need.Checkout(t))+` source; make -C source install PREFIX="$PWD"; rm -rf source`)
		wantFinding(t, c, "bin/interlock")
		wantModuleToRun(t, c)

		mirrored := controller{c.newest, t.TempDir()}
		mirrored.run(t, "git init -q mirror; cd mirror; tar -xzf "+lab.Quote(archive)+`
			git add .; git -c user.name=test -c user.email=test@localhost commit -qm release`)
		mirrored.install(t, "git+file://"+mirrored.dir+"/mirror")
		wantModuleToRun(t, mirrored)
	})
}
