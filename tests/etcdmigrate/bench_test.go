//go:build e2e

package etcdmigrate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/interlock/interlock/tests/etcdcluster"
)

// peakMB follows a process's peak resident memory until done. The kernel's
// account at exit will not do: it starts from the parent's.
func peakMB(pid int, done <-chan struct{}) (peak float64) {
	pattern := regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if match := pattern.FindSubmatch(status); match != nil {
			kb, _ := strconv.ParseFloat(string(match[1]), 64)
			peak = kb * 1024 / 1e6
		}
		select {
		case <-done:
			return peak
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// BenchmarkMigration migrates keys of 1 KB on three members of 3.4: with the
// module, and for 100,000 keys also with `etcdctl migrate`. Use -benchtime 1x.
func BenchmarkMigration(b *testing.B) {
	for _, shape := range []struct{ keys, folders int }{{100_000, 100}, {100_000, 1}, {1_000_000, 1000}, {1_000_000, 1}} {
		b.Run(fmt.Sprintf("keys=%d/folders=%d", shape.keys, shape.folders), func(b *testing.B) {
			// A snapshot of a large v2 store takes its server many seconds, at random points of a run.
			s := newSite(b, etcdcluster.Config{OnDisk: true, Flags: []string{"--quota-backend-bytes=8000000000", "--snapshot-count=300000"}})
			random := rand.New(rand.NewPCG(1, 1))
			s.FillV2(shape.keys, func(i int) (string, string) {
				return fmt.Sprintf("/bench/f%04d/key%07d", i%shape.folders, i), strings.Repeat(fmt.Sprintf("%016x", random.Uint64()), 64)
			})
			s.settle()
			if shape.keys == 100_000 {
				s.measureOffline(b)
			}

			began := time.Now()
			p := s.start("migrated", options{"quiet_period": nil})
			peak := peakMB(p.command.Process.Pid, p.done)
			b.ReportMetric(time.Since(began).Seconds(), "module-s")
			same(b, "keys", shape.keys, p.wait().changed().Copied)
			b.ReportMetric(peak, "module-MB")
			b.ReportMetric((p.command.ProcessState.UserTime() + p.command.ProcessState.SystemTime()).Seconds(), "module-cpu-s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// measureOffline migrates a copy of one member's data, and restarts the cluster.
func (s *site) measureOffline(b *testing.B) {
	s.StopAll()
	spare := &etcdcluster.Member{DataDir: b.TempDir() + "/copy"}
	if err := os.CopyFS(spare.DataDir, os.DirFS(s.Members[0].DataDir)); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	command := s.migrateOffline(spare)
	b.ReportMetric(time.Since(began).Seconds(), "etcdctl-s")
	b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "etcdctl-MB")
	began = time.Now()
	s.StartAll()
	b.ReportMetric(time.Since(began).Seconds(), "restart-s")
}
