//go:build e2e

package etcdmigrate

// Each test here is a situation in which `etcdctl migrate` loses data.

import (
	"errors"
	"fmt"
	"testing"

	"github.com/interlock/interlock/tests/etcdcluster"
)

func TestOneMemberBehind(t *testing.T) {
	s := newSite(t, etcdcluster.Config{})
	data := s.fill("/early", 20)
	behind := s.Members[0]
	behind.Kill()
	data = union(data, s.fill("/late", 10))
	s.look("migrated", options{"timeout": 8}).fails("unhealthy", "member "+behind.Name)

	behind.Launch()
	s.run("migrated", options{"endpoints": behind.URL}).changed()
	s.wantV3(data)
}

func TestMembersThatDiffer(t *testing.T) {
	s := newSite(t, etcdcluster.Config{})
	s.fill("/old", 20)
	s.settle()
	s.StopAll()
	s.migrateOffline(s.Members[1])
	s.StartAll()
	s.fill("/app", 3)
	s.run("migrated", options{"prefixes": "/app"}).fails("nothing was changed", "members_differ")
}

func TestTTLsExpiringDuringTheRun(t *testing.T) {
	s := newSite(t, etcdcluster.Config{})
	data := s.fill("/app", 20)
	for i := range 30 {
		s.SetV2(fmt.Sprint("/app/brief", i), "x", fmt.Sprint("ttl=", 1+i%6))
	}
	s.run("migrated", options{"quiet_period": 2}).changed()
	s.Eventually("the leases to run out", func() error {
		if len(s.Members[0].DumpV3()) > len(data) {
			return errors.New("v3 has a key that had a TTL")
		}
		return nil
	})
	s.wantV3(data)
	s.run("migrated").unchanged()
}

func TestKilledMidway(t *testing.T) {
	s := solo(t)
	// More batches come first than are sent at once, so some are surely written.
	data := s.fill("/app", 750)
	s.at("value 700", (*process).kill, "migrated")
	survey := s.run("surveyed").unchanged()
	same(t, "needed and finished", []bool{true, false}, []bool{survey.Needed, survey.Finished})
	if copied := s.run("migrated").changed().Copied; copied == 0 || copied == len(data) {
		t.Errorf("the rerun copied %d keys, want only the rest", copied)
	}
	s.wantV3(data)
}

func TestRunAgainLater(t *testing.T) {
	s := solo(t)
	data := s.fill("/app", 20)
	s.run("migrated").changed()
	s.deleteV3("/app/k007")
	delete(data, "/app/k007")
	if _, err := s.v3.Compact(t.Context(), s.revision()); err != nil {
		t.Fatal(err)
	}
	s.look("migrated").unchanged()
	s.look("migrated", options{"merge": true}).unchanged()
	s.wantV3(data)
}

func TestOtherV3KeysExist(t *testing.T) {
	s := solo(t)
	others := pairs{}
	for i := range 20 {
		key := fmt.Sprint([]string{"/application/", "app/", "/app-", "/other/"}[i%4], i)
		others[key] = "v3"
		s.putV3(key, "v3")
	}
	data := s.fill("/app", 20)
	s.run("migrated").changed()
	s.wantV3(union(data, others))
	s.run("reset").changed()
	s.wantV3(others)
}

func TestAMemberJoinsLater(t *testing.T) {
	s := newSite(t, etcdcluster.Config{})
	data := s.fill("/app", 20)
	s.run("migrated").changed()
	joined := s.AddMember()
	s.wantV3(data)
	s.run("migrated", options{"endpoints": joined.URL}).unchanged()
}
