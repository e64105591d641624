//go:build e2e

package ansible_test

import (
	"testing"

	"github.com/interlock/interlock/tests/ansible"
)

func TestEachTaskHasItsResult(t *testing.T) {
	for name, newest := range map[string]bool{"oldest": false, "newest": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := ansible.Play(t, ansible.Playbook{Newest: newest, Vars: map[string]any{"word": "hello"}, Tasks: `
- {name: greet, command: "echo {{ word }}"}
- {name: skip, debug: {}, when: false}
- {name: loop, debug: {msg: "{{ item }}"}, loop: [a, b]}
- fail: {msg: on purpose}`}).MustFail("on purpose")

			if got := run.Task("greet").Want(t, ansible.Changed).Text("stdout"); got != "hello" {
				t.Errorf("stdout is %q", got)
			}
			run.TaskOn("localhost", "skip").Want(t, ansible.Skipped)
			if got := run.Task("loop").Want(t, ansible.OK).Text("results.1.msg"); got != "b" {
				t.Errorf("the second item is %q", got)
			}
			run.Task("fail").Want(t, ansible.Failed, "on purpose")
		})
	}
}
