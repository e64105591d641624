//go:build e2e

package runbooks

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

func scaleup(j journal) ansible.Playbook {
	return ansible.Playbook{
		Inventory: "[masters]\nm1\n[nodes]\nm1\nn1\n[new_masters]\nm2\nm3\n[new_nodes]\nm2\nn2\n" + local,
		Vars: vars{
			"interlock_scaleup_prerequisites": []string{"firewall", "steps/packages.yml"},
			"interlock_scaleup_join_master":   "steps/master.yml",
			"interlock_scaleup_join_node":     "steps/node.yml",
		},
		Files: map[string]string{
			"roles/firewall/tasks/main.yml":    j.task("firewall") + "  notify: reload\n  tags: [always]\n",
			"roles/firewall/handlers/main.yml": j.task("reload"),
			"steps/packages.yml":               j.task("packages"),
			"steps/master.yml":                 j.task("master"),
			"steps/node.yml":                   j.task("node"),
		},
	}
}

func TestScaleup(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	p := NewestCollection.Runbook(t, "scaleup", scaleup(j))
	prepared := []string{"m2:firewall m3:firewall n2:firewall", "m2:packages m3:packages n2:packages", "m2:reload m3:reload n2:reload"}

	// Under this default, a failure would stop only its own host.
	free := p
	free.Env = append(slices.Clone(p.Env), "ANSIBLE_STRATEGY=free")
	free.Files = with(p.Files, map[string]string{"steps/packages.yml": "- assert: {that: inventory_hostname != 'm2'}\n"})
	ansible.Play(t, free).MustFail()
	j.want(t, prepared[0])

	broken := p
	broken.Files = with(p.Files, map[string]string{"steps/master.yml": "- assert: {that: inventory_hostname != 'm2'}\n" + j.task("master")})
	ansible.Play(t, broken).MustFail()
	j.want(t, prepared...)

	ansible.Play(t, p).MustSucceed()
	j.want(t, append(prepared, "m2:master", "m3:master", "m2:node n2:node")...)
}

func TestScaleupRefusals(t *testing.T) {
	t.Parallel()
	j := newJournal(t)
	testRefusals(t, "scaleup", scaleup(j), j, map[string]refusal{
		"no new host": {inventory: "[nodes]\nn1\n[new_nodes]\n", says: []string{"no host to add"}},
		"limited out": {args: []string{"--limit", "n1"}, says: []string{"left out by --limit"}},
		"wrong groups": {
			inventory: "[OSEv3:children]\nnodes\n[nodes]\nn1\nn2\n[new_nodes]\nn2\nn3 ansible_host=n1\n",
			vars:      vars{"interlock_scaleup_join_node": nil},
			says:      []string{"n2 is both new and in the group nodes", "same address as the existing host n1", "n3 is not in OSEv3", "Set interlock_scaleup_join_node"},
		},
		"misspelt variable": {vars: vars{"interlock_scaleup_join_nodes": "x.yml"}, says: []string{"interlock_scaleup_join_nodes"}},
		"missing file":      {vars: vars{"interlock_scaleup_join_master": "steps/mastr.yml"}, says: []string{"steps/mastr.yml"}},
		"missing role":      {vars: vars{"interlock_scaleup_join_master": "kubelt"}, says: []string{"kubelt"}},
		"syntax error":      {files: map[string]string{"steps/master.yml": "- raw: [\n"}, says: []string{"master.yml"}},
	})
}
