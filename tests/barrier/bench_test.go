//go:build e2e

package barrier

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/etcdcluster"
	"github.com/interlock/interlock/tests/lab"
)

// BenchmarkRelease measures the time from starting the last of 200 module
// processes until all have exited.
func BenchmarkRelease(b *testing.B) {
	cluster := etcdcluster.Start(b, etcdcluster.Config{Version: "3.6", OnDisk: true})
	b.Run("etcd", func(b *testing.B) { release(b, cluster.Options(), cluster) })
	b.Run("folder", func(b *testing.B) { release(b, map[string]any{"path": b.TempDir()}, nil) })
}

func release(b *testing.B, store map[string]any, cluster *etcdcluster.Cluster) {
	program := need.Built(b, "library/step_barrier")
	parties := make([]string, 200)
	for i := range parties {
		parties[i] = fmt.Sprintf("node-%03d", i)
	}
	var name string
	call := func(options map[string]any) ([]byte, error) {
		maps.Copy(options, store)
		options["name"], options["parties"] = name, parties
		arguments, _ := json.Marshal(options)
		cmd := exec.Command(program)
		cmd.Stdin = strings.NewReader(string(arguments))
		return cmd.Output()
	}
	var total, worst time.Duration
	var reads float64
	for b.Loop() {
		name = time.Now().Format(time.RFC3339Nano)
		released := make(chan error, len(parties))
		arrive := func(party string) {
			output, err := call(map[string]any{"party": party, "step": 1})
			if err == nil && !strings.Contains(string(output), "every party") {
				err = fmt.Errorf("%s", output)
			}
			released <- err
		}
		for _, party := range parties[1:] {
			go arrive(party)
		}
		lab.Eventually(b, func() error {
			output, _ := call(map[string]any{"state": "surveyed"})
			var result struct{ Reached map[string]int }
			if err := json.Unmarshal(output, &result); err != nil || len(result.Reached) < len(parties)-1 {
				return fmt.Errorf("not all are waiting: %s", output)
			}
			return nil
		})
		const idle = 2 * time.Second
		time.Sleep(idle) // The waiters settle.
		before := rangeRequests(b, cluster)
		time.Sleep(idle)
		reads += (rangeRequests(b, cluster) - before) / idle.Seconds() / float64(len(parties)-1)
		if len(released) > 0 {
			b.Fatalf("a party left early: %v", <-released)
		}

		start := time.Now()
		go arrive(parties[0])
		for range parties {
			if err := <-released; err != nil {
				b.Fatal(err)
			}
		}
		took := time.Since(start)
		total, worst = total+took, max(worst, took)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/float64(b.N), "mean-s")
	b.ReportMetric(worst.Seconds(), "worst-s")
	if cluster != nil {
		b.ReportMetric(reads/float64(b.N), "reads/waiter/s")
	}
}

var rangeCount = regexp.MustCompile(`(?m)^grpc_server_started_total\{grpc_method="Range".*\} (\S+)$`)

func rangeRequests(b *testing.B, cluster *etcdcluster.Cluster) (sum float64) {
	if cluster == nil {
		return 0
	}
	for _, member := range cluster.Members {
		_, metrics, err := member.Request("GET", "/metrics", "")
		match := rangeCount.FindStringSubmatch(metrics)
		if match == nil {
			b.Fatalf("%s does not count its reads: %v", member.Name, err)
		}
		count, _ := strconv.ParseFloat(match[1], 64)
		sum += count
	}
	return sum
}
