//go:build e2e

package barrier_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/etcdcluster"
)

func TestInEtcd(t *testing.T) {
	cluster := etcdcluster.Start(t, etcdcluster.Config{Version: "3.6", Members: 1, TLS: true})
	testPromises(t, cluster.Options())

	t.Run("format 1", func(t *testing.T) {
		sample, err := os.ReadFile("testdata/format-1.etcd")
		equal(t, err, nil)
		for line := range strings.Lines(string(sample)) {
			key, value, _ := strings.Cut(line, " ")
			_, err := cluster.Client().Put(t.Context(), key, value)
			equal(t, err, nil)
		}
		testFormat1(t, cluster.Options())
	})
	t.Run("a newer format fails a waiter", func(t *testing.T) {
		r := run(with(newRun(t, cluster.Options()), args{"name": "newer"}))
		api := r.waiting(t, "api", 1)
		_, err := cluster.Client().Put(t.Context(), "/interlock/barriers/newer/arrivals/db", `{"version":2}`)
		equal(t, err, nil)
		(<-api).mustFail(t, "newer release")
	})
	t.Run("with a login", func(t *testing.T) {
		cluster.EnableV3Auth("s3cret")
		r := newRun(t, cluster.Options())
		promises["waits for the last party"](t, r)
		r.call(args{"state": "surveyed", "password": "wrong"}).mustFail(t, "login")
	})
}

func TestWaitOutlastsFaults(t *testing.T) {
	cluster := etcdcluster.Start(t, etcdcluster.Config{})
	for name, fault := range map[string]func(watched *etcdcluster.Member) (mend func()){
		"leader killed": func(m *etcdcluster.Member) func() { m.Kill(); return m.Start },
		"leader frozen": func(m *etcdcluster.Member) func() { m.Pause(); return m.Resume },
		"all restarted": func(*etcdcluster.Member) func() { cluster.StopAll(); cluster.StartAll(); return func() {} },
	} {
		t.Run(name, func(t *testing.T) {
			leader := cluster.Leader()
			r := newRun(t, args{"endpoints": slices.Insert(cluster.Endpoints(), 0, leader.URL)})
			r.arrive("web", 1).mustChange(t, true)
			api := r.waiting(t, "api", 1)
			defer fault(leader)()
			r.arrive("db", 1).mustChange(t, true)
			(<-api).mustChange(t, true)
		})
	}
}

func TestOutageIsNamed(t *testing.T) {
	cluster := etcdcluster.Start(t, etcdcluster.Config{Members: 1})
	r := run(with(newRun(t, cluster.Options()), args{"timeout": 8, "connect_timeout": 2}))
	api := r.waiting(t, "api", 1)
	// Others can read an arrival before its own write has been answered.
	cluster.Members[0].WaitWatched()
	cluster.Members[0].Kill()
	r.arrive("db", 1).mustFail(t, "could not read the run", cluster.Members[0].URL)
	(<-api).mustFail(t, "etcd has not answered", "db (has finished no step)")
}
