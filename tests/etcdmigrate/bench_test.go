//go:build e2e

package etcdmigrate

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver/api/snap"
	"go.uber.org/zap"

	"github.com/interlock/interlock/tests/etcdcluster"
)

var (
	benchKeys    = flag.Int("keys", 100_000, "how many keys BenchmarkMigration migrates")
	benchMembers = flag.Int("members", 3, "how many members BenchmarkMigration starts")
	benchOffline = flag.Bool("offline", true, "whether BenchmarkMigration also runs etcdctl migrate")
)

// BenchmarkMigration migrates keys of 1 KB on etcd 3.4, with `etcdctl migrate`
// and with the module. Use -benchtime 1x.
func BenchmarkMigration(b *testing.B) {
	keys := *benchKeys
	b.Run("tenth", func(b *testing.B) {
		// A quiet period would pad this run, and so flatter the ratio to the next.
		filledSite(b, keys/10, 1000).measureModule(b, keys/10, options{"quiet_period": 0})
	})
	for _, shape := range []struct {
		name      string
		perFolder int
	}{{"folders", 1000}, {"one-folder", keys}} {
		b.Run(shape.name, func(b *testing.B) {
			s := filledSite(b, keys, shape.perFolder)
			if *benchOffline {
				s.measureOffline(b)
			}
			s.measureModule(b, keys, options{"quiet_period": nil})
		})
	}
}

// filledSite returns a cluster that has just started from a snapshot with these
// keys. Setting a million through the API would take longer than all the rest.
func filledSite(b *testing.B, keys, perFolder int) *site {
	s := newSite(b, etcdcluster.Config{Members: *benchMembers, OnDisk: true, Flags: []string{"--snapshot-count=1"}})
	s.V2(http.MethodPut, "/v2/keys/bench", "dir=true")
	s.settle()
	for _, m := range s.Members {
		m.Kill()
	}
	for _, m := range s.Members {
		snapshots := snap.New(zap.NewNop(), m.DataDir+"/member/snap")
		snapshot, err := snapshots.Load()
		if err == nil {
			snapshot.Data = withKeys(snapshot.Data, keys, perFolder)
			err = snapshots.SaveSnap(*snapshot)
		}
		if err != nil {
			b.Fatal(err)
		}
		m.Flags = []string{"--quota-backend-bytes=8000000000"}
	}
	debug.FreeOSMemory()
	s.StartAll()
	return s
}

// withKeys fills the empty folder /bench of a v2 store's JSON.
func withKeys(store []byte, keys, perFolder int) []byte {
	store = regexp.MustCompile(`"CurrentIndex":\d+`).ReplaceAllFunc(store, func(field []byte) []byte {
		name, value, _ := strings.Cut(string(field), ":")
		index, _ := strconv.Atoi(value)
		return fmt.Appendf(nil, "%s:%d", name, index+keys)
	})
	at := regexp.MustCompile(`"Path":"/1/bench"[^{]*\{`).FindIndex(store)[1]
	filled, random := append(make([]byte, 0, len(store)+1200*keys), store[:at]...), rand.New(rand.NewPCG(1, 1))
	for first := 0; first < keys; first += perFolder {
		folder := fmt.Sprintf("f%04d", first/perFolder)
		filled = fmt.Appendf(filled, `"%s":{"Path":"/1/bench/%[1]s","Children":{`, folder)
		for i := first; i < min(first+perFolder, keys); i++ {
			filled = fmt.Appendf(filled, `"key%07[1]d":{"Path":"/1/bench/%[2]s/key%07[1]d","CreatedIndex":%[1]d,"ModifiedIndex":%[1]d,"Value":"%[3]s"},`,
				i+1, folder, strings.Repeat(fmt.Sprintf("%016x", random.Uint64()), 64))
		}
		filled = append(bytes.TrimSuffix(filled, []byte(",")), "}},"...)
	}
	return append(bytes.TrimSuffix(filled, []byte(",")), store[at:]...)
}

// measureOffline migrates a copy of one member's data, and restarts the cluster.
func (s *site) measureOffline(b *testing.B) {
	s.StopAll()
	spare := &etcdcluster.Member{DataDir: b.TempDir() + "/copy"}
	if err := os.CopyFS(spare.DataDir, os.DirFS(s.Members[0].DataDir)); err != nil {
		b.Fatal(err)
	}
	syscall.Sync() // The copy's cost is not etcdctl's.
	began := time.Now()
	command := s.migrateOffline(spare)
	b.ReportMetric(time.Since(began).Seconds(), "etcdctl-s")
	b.ReportMetric(cpuOf(command), "etcdctl-cpu-s")
	b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "etcdctl-MB")
	began = time.Now()
	s.StartAll()
	b.ReportMetric(time.Since(began).Seconds(), "restart-s")
}

func (s *site) measureModule(b *testing.B, keys int, extra options) {
	// The first endpoint serves the listings.
	member := s.Members[0].PID()
	memberCPU, memberMB := cpuSeconds(b, member), statusMB(member, "RssAnon")
	began := time.Now()
	p := s.start("migrated", extra, options{"timeout": 600})
	var peak, memberPeak float64
	// The kernel's account at exit will not do: it starts from the parent's memory.
	for running := true; running; {
		peak, memberPeak = max(peak, statusMB(p.command.Process.Pid, "VmHWM")), max(memberPeak, statusMB(member, "RssAnon"))
		select {
		case <-p.done:
			running = false
		case <-time.After(20 * time.Millisecond):
		}
	}
	b.ReportMetric(time.Since(began).Seconds(), "module-s")
	same(b, "keys", keys, p.wait().changed().Copied)
	b.ReportMetric(peak, "module-MB")
	b.ReportMetric(cpuOf(p.command), "module-cpu-s")
	b.ReportMetric(cpuSeconds(b, member)-memberCPU, "member-cpu-s")
	b.ReportMetric(memberMB, "member-before-MB")
	b.ReportMetric(memberPeak, "member-peak-MB")
	b.ReportMetric(0, "ns/op")
}

// statusMB returns a size from a process's status, or zero once it has ended.
func statusMB(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kb float64
	_, _ = fmt.Sscan(rest, &kb)
	return kb * 1024 / 1e6
}

func cpuSeconds(b *testing.B, pid int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	const userField, systemField, ticksPerSecond = 13, 14, 100
	fields := strings.Fields(string(stat))
	user, _ := strconv.ParseFloat(fields[userField], 64)
	system, _ := strconv.ParseFloat(fields[systemField], 64)
	return (user + system) / ticksPerSecond
}

func cpuOf(ended *exec.Cmd) float64 {
	return (ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()).Seconds()
}
