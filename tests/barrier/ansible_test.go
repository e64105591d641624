//go:build e2e

package barrier

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/lab"
)

const threeHosts = "[all]\na\nb\nc\n[all:vars]\nansible_connection=local\n"

const freeHosts = `
- hosts: all
  strategy: free
  tasks:
    - name: meet
      step_barrier: &meet
        path: "{{ playbook_dir }}/state"
        name: up
        step: "{{ 1 + 1 }}"
        party: "{{ inventory_hostname }}"
        parties: "{{ ansible_play_hosts_all }}"
        timeout: "{{ patience }}"
        wait: "{{ wait }}"
      delegate_to: localhost
- hosts: all
  tasks:
    - name: go on
      step_barrier: {<<: *meet, wait: true}
      delegate_to: localhost
`

func TestFreeHosts(t *testing.T) {
	need.Built(t, "library/step_barrier")
	play := func(newest bool, forks, patience int, wait bool) *ansible.Run {
		return ansible.Play(t, ansible.Playbook{Text: freeHosts, Inventory: threeHosts, Newest: newest,
			Vars: map[string]any{"patience": patience, "wait": wait}, Args: []string{"--forks", fmt.Sprint(forks)}})
	}
	run := play(true, 3, 120, true).MustSucceed()
	for _, host := range []string{"a", "b", "c"} {
		run.TaskOn(host, "meet").Want(t, ansible.Changed, "every party has finished step 2")
	}

	play(false, 1, 1, true).MustFail("fewer forks than parties", "c (has finished no step)")

	play(false, 1, 1, false).MustSucceed().TaskOn("a", "go on").Want(t, ansible.OK, "every party")
}

func TestRunsMeetAfterOneIsKilled(t *testing.T) {
	need.Built(t, "library/step_barrier")
	cluster := etcdcluster.Start(t, etcdcluster.Config{Members: 1})
	client := cluster.Client()
	party := func(name string) ansible.Playbook {
		return ansible.Playbook{Tasks: fmt.Sprintf("- step_barrier: endpoints=%s name=42 step=3 party=%s parties=db,api",
			strings.Join(cluster.Endpoints(), ","), name)}
	}
	db := ansible.Start(t, party("db"))
	lab.Eventually(t, func() error {
		if response, err := client.Get(t.Context(), "/interlock/barriers/42/arrivals/db"); err != nil || response.Count == 0 {
			return fmt.Errorf("db has not arrived: %w", err)
		}
		return nil
	})
	db.Kill()
	ansible.Play(t, party("api")).Last().Want(t, ansible.Changed, "every party")
	ansible.Play(t, party("db")).Last().Want(t, ansible.OK, "every party")
}
