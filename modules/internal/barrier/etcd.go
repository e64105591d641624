package barrier

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/connectivity"

	"github.com/interlock/interlock/modules/internal/etcd"
)

const (
	headerKey     = "run"
	arrivalFolder = "arrivals/"

	// watchLife is how long a watch is trusted. One on a frozen member, or
	// behind a cut cable, is silent rather than broken.
	watchLife    = 5 * time.Second
	rewatchPause = 50 * time.Millisecond
)

// etcdStore gives each party a key of its own, so that arrivals do not contend.
type etcdStore struct {
	cluster *etcd.Cluster
	prefix  string
}

// InEtcd returns the store of a run in a cluster's v3 keys.
func InEtcd(cluster *etcd.Cluster, name string) Store {
	return etcdStore{cluster, "/interlock/barriers/" + url.PathEscape(name) + "/"}
}

func (s etcdStore) String() string { return s.prefix + " in etcd" }

// view is a run as one endpoint showed it.
type view struct {
	run       *Run
	endpoint  *etcd.Endpoint
	revision  int64
	revisions map[string]int64 // by key; 0 for a missing key, as in etcd's comparisons
}

func (s etcdStore) read(ctx context.Context) (*view, error) {
	v := &view{run: new(Run), revisions: map[string]int64{}}
	var response *clientv3.GetResponse
	err := s.cluster.Do(ctx, "read the run", func(ctx context.Context, endpoint *etcd.Endpoint) (err error) {
		v.endpoint = endpoint
		response, err = endpoint.Get(ctx, s.prefix, clientv3.WithPrefix())
		return err
	})
	if err != nil {
		return nil, err
	}
	v.revision = response.Header.Revision
	for _, pair := range response.Kvs {
		if err := s.apply(v, pair); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (s etcdStore) apply(v *view, pair *mvccpb.KeyValue) error {
	key := string(pair.Key)
	v.revisions[key] = pair.ModRevision
	if party, ok := strings.CutPrefix(key, s.prefix+arrivalFolder); ok {
		var progress Progress
		err := decode(key, pair.Value, &progressRecord{Progress: &progress})
		v.run.record(party, progress)
		return err
	}
	if key != s.prefix+headerKey {
		return nil
	}
	var header Run
	err := decode(key, pair.Value, &runRecord{Run: &header})
	v.run.Parties, v.run.Aborted = header.Parties, header.Aborted
	return err
}

func (s etcdStore) Load(ctx context.Context) (*Run, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	return v.run, nil
}

func (s etcdStore) Update(ctx context.Context, change func(*Run) error) (*Run, bool, error) {
	// A write that timed out may have been applied; the next read then finds nothing to do.
	mayHaveWritten := false
	for {
		v, err := s.read(ctx)
		if err != nil {
			return nil, mayHaveWritten, err
		}
		run := v.run.Clone()
		if err := change(run); err != nil || run.Equal(v.run) {
			return v.run, mayHaveWritten, err
		}
		unchanged, writes := s.transaction(v, run)
		var response *clientv3.TxnResponse
		err = s.cluster.Do(ctx, "save the run", func(ctx context.Context, endpoint *etcd.Endpoint) (err error) {
			response, err = endpoint.Txn(ctx).If(unchanged...).Then(writes...).Commit()
			mayHaveWritten = mayHaveWritten || etcd.Transient(err)
			return err
		})
		if err != nil {
			return v.run, mayHaveWritten, err
		}
		if response.Succeeded {
			return run, true, nil
		}
	}
}

// transaction turns v into run, provided that the keys concerned are still as v saw them.
func (s etcdStore) transaction(v *view, run *Run) (unchanged []clientv3.Cmp, writes []clientv3.Op) {
	guard := func(key string) string {
		unchanged = append(unchanged, clientv3.Compare(clientv3.ModRevision(key), "=", v.revisions[key]))
		return key
	}
	header := guard(s.prefix + headerKey)
	if !run.Exists() {
		writes = append(writes, clientv3.OpDelete(header))
	} else if !run.sameHeader(v.run) {
		writes = append(writes, clientv3.OpPut(header, string(encodeRun(&Run{Parties: run.Parties, Aborted: run.Aborted}))))
	}
	for party, progress := range run.Arrivals {
		if progress != v.run.Arrivals[party] {
			record := encode(progressRecord{versioned{formatVersion}, &progress})
			writes = append(writes, clientv3.OpPut(guard(s.prefix+arrivalFolder+party), string(record)))
		}
	}
	return unchanged, writes
}

func (s etcdStore) Watch(ctx context.Context, done func(*Run) bool) error {
	for lastSeen := time.Now(); ; {
		v, err := s.read(ctx)
		switch {
		case err == nil:
			if done(v.run) || s.follow(ctx, v, done) {
				return nil
			}
			lastSeen = time.Now()
		case ctx.Err() == nil && !etcd.Transient(err):
			return err
		}
		if err := etcd.Sleep(ctx, rewatchPause); err != nil {
			if silence := time.Since(lastSeen); silence > time.Second {
				return fmt.Errorf("%w, and etcd has not answered for the last %s", err, silence.Round(time.Second))
			}
			return err
		}
	}
}

// follow applies the changes after v until done returns true. It returns false
// when the run must be read afresh, which also reports whatever went wrong.
func (s etcdStore) follow(ctx context.Context, v *view, done func(*Run) bool) bool {
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), watchLife)
	defer cancel()
	go func() {
		// The client would quietly wait for a dead member to come back.
		v.endpoint.ActiveConnection().WaitForStateChange(ctx, connectivity.Ready)
		cancel()
	}()
	for response := range v.endpoint.Watch(ctx, s.prefix, clientv3.WithPrefix(), clientv3.WithRev(v.revision+1)) {
		for i, event := range response.Events {
			if event.Type == mvccpb.DELETE || s.apply(v, event.Kv) != nil {
				return false
			}
			// Judging each revision sees an abort that was lifted at once, and a release just before a clearing.
			endsRevision := i+1 == len(response.Events) || response.Events[i+1].Kv.ModRevision != event.Kv.ModRevision
			if endsRevision && done(v.run) {
				return true
			}
		}
	}
	return false
}

func (s etcdStore) Clear(ctx context.Context) (existed bool, err error) {
	err = s.cluster.Do(ctx, "clear the run", func(ctx context.Context, endpoint *etcd.Endpoint) error {
		response, err := endpoint.Delete(ctx, s.prefix, clientv3.WithPrefix())
		existed = err == nil && response.Deleted > 0
		return err
	})
	return existed, err
}
