//go:build e2e

package runbooks

import (
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

// The migration itself needs real hosts: see tests/incidents.
func TestEtcdMigrateRefusals(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	good := ansible.Playbook{
		Inventory: "[masters]\nm1\n" + local,
		Files:     map[string]string{"switch.yml": j.task("switch")},
		// With no endpoints, a run that is wrongly let through stops at the survey.
		Env: []string{"ETCDCTL_ENDPOINTS=", "ETCDCTL_ENDPOINT="},
		Vars: vars{
			"interlock_etcd_migrate_units":           "api",
			"interlock_etcd_migrate_switch":          "switch.yml",
			"interlock_etcd_migrate_require_content": []vars{{"path": "/etc/api.yaml", "regexp": "etcd3"}},
			"interlock_etcd_migrate_health_url":      "http://127.0.0.1:8080/healthz",
		},
	}
	testRefusals(t, "etcd_migrate", good, j, map[string]refusal{
		"misspelt group": {vars: vars{"interlock_etcd_migrate_group": "mastres"}, says: []string{"No host of the group mastres"}},
		"missing file":   {vars: vars{"interlock_etcd_migrate_switch": "swich.yml"}, says: []string{"swich.yml"}},
		"wrong values": {
			vars: vars{
				"interlock_etcd_migrate_units": nil, "interlock_etcd_migrate_fenced": "m9", "interlock_etcd_migrate_health_url": "healthz",
				"interlock_etcd_migrate_clients": vars{"nodez": "kubelet"}, "interlock_etcd_migrate_purge": true,
			},
			says: []string{"Name the API server of m1", "names m9", "must be an http://", "names nodez", "A purge needs an absolute path"},
		},
	})
}
