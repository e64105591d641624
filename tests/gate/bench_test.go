//go:build e2e

package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/tests/lab"
)

// BenchmarkGate measures how long after the container's exit, or its first
// healthy answer, the module returns. Both times come from the host's clock.
func BenchmarkGate(b *testing.B) {
	n := newNode(b)
	p := n.runPod(b, "bench", "--linger=1s", "--healthy-after=1s")
	var closeLags, openLags, closeTimes []time.Duration
	var peakKiB int
	for b.Loop() {
		began, ended, closeKiB := p.measure(b, p.options("closed", nil))
		closeLags, closeTimes = append(closeLags, ended.Sub(p.lastEvent(b, "exit"))), append(closeTimes, ended.Sub(began))
		_, ended, openKiB := p.measure(b, p.options("open", args{"health_url": p.url()}))
		openLags = append(openLags, ended.Sub(p.lastEvent(b, "healthy")))
		peakKiB = max(peakKiB, closeKiB, openKiB)
	}
	for name, times := range map[string][]time.Duration{"after-exit": closeLags, "after-healthy": openLags, "whole-close": closeTimes} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds(), "s-median-"+name)
		b.ReportMetric(times[len(times)-1].Seconds(), "s-max-"+name)
	}
	b.ReportMetric(float64(peakKiB)*1024/1e6, "MB-peak")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkSleep does it the old way: move the manifest, sleep 20 seconds, and hope.
func BenchmarkSleep(b *testing.B) {
	n := newNode(b)
	for name, linger := range map[string]string{"exits-in-1s": "1s", "ignores-sigterm": "1h"} {
		b.Run(name, func(b *testing.B) {
			p := n.define(name, "--linger="+linger)
			for b.Loop() {
				p.start(b)
				n.Run(b, "mv "+p.path+" /srv/; sleep 20")
				woke := time.Now()
				n.WaitFor(b, "! "+p.pgrep())
				exited := time.Now()
				if linger != "1h" {
					exited = p.lastEvent(b, "exit")
				}
				b.ReportMetric(woke.Sub(exited).Seconds(), "s-after-exit")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

const measureScript = `import resource, subprocess, sys, time
began = time.time_ns()
subprocess.run("kube_manifest_gate", check=True, stdout=sys.stderr)
print(began, time.time_ns(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`

func (p *pod) measure(b *testing.B, options args) (began, ended time.Time, peakKiB int) {
	b.Helper()
	var start, end int64
	output := p.Run(b, "python3 -c "+lab.Quote(measureScript)+" <<< "+lab.Quote(options.json()))
	if _, err := fmt.Sscan(output, &start, &end, &peakKiB); err != nil {
		b.Fatal(err)
	}
	return time.Unix(0, start), time.Unix(0, end), peakKiB
}

func (p *pod) lastEvent(b *testing.B, event string) time.Time {
	b.Helper()
	line := p.Run(b, "grep "+event+" "+p.eventsPath()+" | tail -n 1")
	nanoseconds, err := strconv.ParseInt(strings.TrimPrefix(line, event+" "), 10, 64)
	if err != nil {
		b.Fatal(err)
	}
	return time.Unix(0, nanoseconds)
}
