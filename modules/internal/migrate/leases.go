package migrate

import (
	"context"
	"math"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/interlock/interlock/modules/internal/migrate/keypath"
	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

// profiles give the lifetimes that applications expect of the keys in a folder.
var profiles = map[string]map[string]time.Duration{
	"kubernetes": {"/registry/events": time.Hour},
	"openshift": {
		"/kubernetes.io/events":               time.Hour,
		"/kubernetes.io/masterleases":         10 * time.Second,
		"/openshift.io/oauth/accesstokens":    86400 * time.Second,
		"/openshift.io/oauth/authorizetokens": 500 * time.Second,
		"/openshift.io/leases/controllers":    30 * time.Second,
	},
}

// leases grants one lease for all the keys that end in the same second. A lease
// never ends before its keys would have.
type leases struct {
	run *run
	// start is when the profile's lifetimes begin.
	start time.Time

	mu      sync.Mutex
	byEnd   map[int64]clientv3.LeaseID
	granted int64
}

// end returns when a key's copy should expire, or zero. A key's own TTL beats
// the profile, which stands in for TTLs that are not there.
func (l *leases) end(node v2.Node) time.Time {
	if !node.Expiry.IsZero() {
		return node.Expiry
	}
	for folder, lifetime := range profiles[l.run.options.Profile] {
		if keypath.Within(node.Key, folder) {
			return l.start.Add(lifetime)
		}
	}
	return time.Time{}
}

func (l *leases) get(ctx context.Context, node v2.Node) (clientv3.LeaseID, error) {
	end := l.end(node)
	if end.IsZero() {
		return clientv3.NoLease, nil
	}
	second := end.Add(time.Second - 1).Unix()
	l.mu.Lock()
	defer l.mu.Unlock()
	if lease, ok := l.byEnd[second]; ok {
		return lease, nil
	}
	left := math.Ceil(time.Unix(second, 0).Sub(l.run.v2.Now()).Seconds())
	lease, err := l.run.grant(ctx, max(1, int64(left)))
	if err == nil {
		l.byEnd[second] = lease
		l.granted++
	}
	return lease, err
}

// forget drops the leases that may have run out.
func (l *leases) forget() {
	now := l.run.v2.Now().Add(clockSlack).Unix()
	l.mu.Lock()
	defer l.mu.Unlock()
	for second := range l.byEnd {
		if second <= now {
			delete(l.byEnd, second)
		}
	}
}
