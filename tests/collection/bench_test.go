//go:build e2e

package collection

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
)

// stopwatch is a callback that prints how long each task took, from its start to its result.
const stopwatch = `import time
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE = 2.0, "aggregate"

    def v2_playbook_on_task_start(self, task, is_conditional):
        self.task, self.start = task.name, time.monotonic()

    def v2_runner_on_ok(self, result):
        self._display.display(f"stopwatch {self.task} {time.monotonic() - self.start:f}s")
`

// BenchmarkTask alternates tasks that find a unit already as they want it, and
// reports the median of each. The first round, which uploads, is left out.
func BenchmarkTask(b *testing.B) {
	const rounds = 9
	round := `
- {name: builtin, ansible.builtin.systemd: {name: api, state: stopped}}
- {name: collection, interlock.cluster.service_masked: {name: api}}
- {name: library, service_masked: {name: api}}`
	l, h := boot(b)
	h.Run(b, "echo 'deploy ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/deploy")
	for _, version := range []string{"oldest", "newest"} {
		c := controller{version == "newest", b.TempDir()}
		c.install(b, archive(b))
		for _, login := range []string{"root", "deploy"} {
			for _, pipelining := range []bool{true, false} {
				b.Run(fmt.Sprintf("%s/login=%s/pipelining=%t", version, login, pipelining), func(b *testing.B) {
					run := c.play(b, l, ansible.Playbook{
						Tasks:     strings.Repeat(round, 1+rounds),
						Inventory: fmt.Sprintf("h1 ansible_user=%s ansible_become=%t", login, login != "root"),
						// The empty file restores Ansible's own polling interval.
						Files: map[string]string{"callback_plugins/stopwatch.py": stopwatch, "ansible.cfg": ""},
						Env:   []string{fmt.Sprint("ANSIBLE_PIPELINING=", pipelining), "ANSIBLE_LIBRARY=" + need.Built(b, "library")},
					}).MustSucceed()
					b.ReportMetric(0, "ns/op")
					for _, task := range []string{"builtin", "collection", "library"} {
						b.ReportMetric(median(b, run, task), task+"-ms")
					}
					b.ReportMetric(median(b, run, "collection")/median(b, run, "builtin"), "ratio")
				})
			}
		}
	}
}

func median(b *testing.B, run *ansible.Run, task string) (milliseconds float64) {
	var times []time.Duration
	for _, match := range regexp.MustCompile("stopwatch "+task+" (.*)").FindAllStringSubmatch(run.Output, -1)[1:] {
		took, err := time.ParseDuration(match[1])
		must(b, err)
		times = append(times, took)
	}
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
