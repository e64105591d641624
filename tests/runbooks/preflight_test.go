//go:build e2e

package runbooks

import (
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

func TestPreflightFindsInfraNodes(t *testing.T) {
	t.Parallel()
	const none = "0 schedulable nodes can take the router"
	for name, c := range map[string]struct {
		inventory string
		says      string // empty if the preflight passes
	}{
		"built-in group":       {"[nodes]\nn1 openshift_node_group_name=node-config-master-infra\n", ""},
		"unschedulable":        {"[nodes]\nn1 openshift_node_group_name=node-config-infra openshift_schedulable=false\n", none},
		"labels before 3.10":   {"[nodes]\nn1 openshift_node_labels=\"{'region': 'infra'}\"\n", ""},
		"a master before 3.9":  {"[masters]\nn1\n[nodes]\nn1 openshift_release=v3.7 openshift_node_labels=\"{'region': 'infra'}\"\nn2\n", none},
		"the registry's alone": {"[nodes]\nn1 node_labels=\"{'node-role.kubernetes.io/infra': True}\" openshift_hosted_registry_selector=disk=ssd\n", "can take the registry (disk=ssd)"},
	} {
		t.Run(name, func(t *testing.T) {
			run := ansible.Play(t, Setup{Newest: len(name)%2 == 0}.Runbook(t, "preflight", ansible.Playbook{
				Inventory: "bastion\n" + c.inventory + local,
				Vars:      vars{"interlock_preflight_hosts": "bastion", "interlock_preflight_os": vars{"Debian": "1", "RedHat": "1"}},
			}))
			if c.says == "" {
				run.MustSucceed()
			} else {
				run.MustFail(c.says)
			}
		})
	}
}

func TestPreflightRefusals(t *testing.T) {
	t.Parallel()
	good := ansible.Playbook{Inventory: "[nodes]\nn1\n" + local, Vars: vars{"interlock_preflight_os": vars{"Debian": "12"}}, Files: map[string]string{}}
	testRefusals(t, "preflight", good, newJournal(t), map[string]refusal{
		"a release as a number": {vars: vars{"interlock_preflight_os": vars{"RedHat": 8.1}}, says: []string{"Quote the release of RedHat"}},
		"no host matches":       {vars: vars{"interlock_preflight_hosts": "nodez"}, says: []string{"No host was checked"}},
	})
}
