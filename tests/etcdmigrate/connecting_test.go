//go:build e2e

package etcdmigrate

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/tests/etcdcluster"
)

func TestALeaderChangeDoesNotEndARun(t *testing.T) {
	s := newSite(t, etcdcluster.Config{Flags: []string{"--max-txn-ops=16"}})
	data := s.fill("/app", 200)
	replaceLeader := func(*process) {
		leader := s.Leader()
		leader.Kill()
		s.Leader()
		leader.Launch()
	}
	s.at("value 100", replaceLeader, "migrated").changed()
	s.wantV3(data)
	s.at("DELETE /v2/keys/app/k1", replaceLeader, "purged", s.newBackup()).changed()
	s.wantV2(pairs{})
}

func TestAMemberThatStaysDownKeepsARunFromFinishing(t *testing.T) {
	s := newSite(t, etcdcluster.Config{Flags: []string{"--max-txn-ops=16"}})
	data := s.fill("/app", 200)
	var leader *etcdcluster.Member
	r := s.at("value 100", func(*process) {
		leader = s.Leader()
		leader.Kill()
	}, "migrated", options{"timeout": 10})
	// The copy goes on, but what the dead member holds cannot be known.
	r.fails("keys are copied", "not finished", "member "+leader.Name)
	leader.Start()
	same(t, "copied", 0, s.run("migrated").changed().Copied)
	s.wantV3(data)
}

func TestEndpointsOfTwoClusters(t *testing.T) {
	s := solo(t)
	s.fill("/app", 3)
	other := etcdcluster.Start(t, etcdcluster.Config{Members: 1})
	both := options{"endpoints": strings.Join(append(s.Endpoints(), other.Endpoints()...), ",")}
	for _, state := range []string{"migrated", "reset"} {
		s.look(state, both).fails("another cluster")
	}
}
