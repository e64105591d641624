//go:build e2e

package runbooks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
)

// Each run lacks its required variables, so it ends at the check that follows the warning.
func TestAMisspeltEtcdVariableIsAWarning(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(need.Checkout(t), "docs/runbooks/README.md"))
	if err != nil {
		t.Fatal(err)
	}
	known := vars{"interlock_etcd_migrate_timeout": 1, "interlock_etcd_upgrade_timeout": 1, "interlock_stepped_upgrade_store": "etcd"}
	for _, match := range regexp.MustCompile("[|,] `(interlock_etcd_\\w+)`").FindAllSubmatch(page, -1) {
		known[string(match[1])] = "s3cret"
	}
	for runbook, setup := range map[string]Setup{"etcd_migrate": OldestLibrary, "etcd_upgrade": NewestCollection, "stepped_upgrade": OldestLibrary} {
		t.Run(runbook, func(t *testing.T) {
			p := setup.Runbook(t, runbook, ansible.Playbook{Inventory: "[masters]\nm1\n[etcd]\nm1\n" + local, Vars: known})
			if output := ansible.Play(t, p).MustFail("missing required arguments").Output; strings.Contains(output, "WARNING: no runbook") {
				t.Errorf("a warning of documented variables:\n%s", output)
			}
			p.Vars = with(known, vars{"interlock_etcd_pasword": "s3cret", "interlock_etcd_upgrde_timeout": "{{ undefined }}"})
			run := ansible.Play(t, p).MustFail("missing required arguments", "WARNING: no runbook reads interlock_etcd_pasword, interlock_etcd_upgrde_timeout.")
			if strings.Contains(run.Output, "s3cret") {
				t.Errorf("a value shows:\n%s", run.Output)
			}
		})
	}
}
