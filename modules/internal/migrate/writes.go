package migrate

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/interlock/interlock/modules/internal/etcd"
	"github.com/interlock/interlock/modules/internal/migrate/keypath"
	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

// clockSlack allows for the members' clocks, which decide what has expired.
const clockSlack = 2 * time.Second

// writes is what clients have done to the selected v2 keys.
type writes struct {
	written sample
	deleted int64
}

func (w writes) any() bool { return w.written.count > 0 || w.deleted > 0 }

func (w writes) String() string {
	var parts []string
	if w.written.count > 0 {
		parts = append(parts, "written: "+w.written.String())
	}
	if w.deleted > 0 {
		parts = append(parts, "deleted: "+plural(w.deleted, "key"))
	}
	return strings.Join(parts, "; ")
}

func (r *run) reportWrites(w writes) { r.result.Written, r.result.Deleted = w.written.keys, w.deleted }

// over reports whether a server may already take end to have passed.
func (r *run) over(end time.Time) bool {
	return !end.IsZero() && end.Before(r.v2.Now().Add(clockSlack))
}

func (r *run) mayHaveExpired(node v2.Node) bool { return r.over(node.Expiry) }

// rewritten also sees a folder's new TTL, which leaves its keys' indexes alone.
func rewritten(before, after *v2.Node) bool {
	return before.Index != after.Index || !before.Expiry.Equal(after.Expiry)
}

// between compares two listings.
func (r *run) between(before, after *v2.Listing) (w writes, err error) {
	for key, err := range join(before.Keys(), after.Keys()) {
		switch {
		case err != nil:
			return w, err
		case key.after == nil:
			if !r.mayHaveExpired(*key.before) {
				w.deleted++
			}
		case key.before == nil, rewritten(key.before, key.after), key.before.Value != key.after.Value, key.after.Index > before.Index:
			w.written.add(key.after.Key)
		}
	}
	return w, nil
}

// writesSince lists v2 again, unless its index shows that nothing has happened.
func (r *run) writesSince(ctx context.Context, listing *v2.Listing) (writes, error) {
	index, err := r.v2.Index(ctx)
	if err != nil || index == listing.Index {
		return writes{}, err
	}
	again, err := r.list(ctx, false)
	if err != nil {
		return writes{}, err
	}
	defer again.Close()
	return r.between(listing, again)
}

// checkQuiet blocks if the selection is written during the quiet period.
func (r *run) checkQuiet(ctx context.Context, listing *v2.Listing) error {
	if err := etcd.Sleep(ctx, time.Until(listing.Began.Add(r.options.QuietPeriod))); err != nil {
		return err
	}
	w, err := r.writesSince(ctx, listing)
	if err == nil && w.any() {
		r.reportWrites(w)
		r.block("v2_written", "v2 is being written (%s): stop its clients and keep them stopped, or exclude their keys", w)
	}
	return err
}

// coverage says which keys finished migrations have dealt with.
type coverage struct {
	migrations []*migration
	// hidden are the hidden keys in their manifests. Others were not known to them.
	hidden map[string]bool
}

// loadCoverage also makes later listings read the hidden keys that were migrated.
func (r *run) loadCoverage(ctx context.Context) (coverage, error) {
	c := coverage{r.records.overlapping(r.selection, stateFinished), map[string]bool{}}
	for _, m := range c.migrations {
		if m.Summary.HiddenKeys == 0 {
			continue
		}
		for entry, err := range r.manifest(ctx, m) {
			if err != nil {
				return c, err
			}
			if keypath.Hidden(entry.Key) {
				c.hidden[entry.Key] = true
				r.hidden = append(r.hidden, entry.Key)
			}
		}
	}
	return c, nil
}

func (c coverage) covers(key string) bool {
	for _, m := range c.migrations {
		if m.Contains(key) {
			return !keypath.Hidden(key) || c.hidden[key]
		}
	}
	return false
}

// pending returns the keys that are yet to be migrated.
func (c coverage) pending(listing *v2.Listing) iter.Seq2[v2.Node, error] {
	return where(listing.Keys(), func(node v2.Node) bool { return !c.covers(node.Key) })
}

// checkUnwritten blocks if v2 no longer is as the finished migrations left it.
func (r *run) checkUnwritten(ctx context.Context, c coverage, listing *v2.Listing) error {
	if len(c.migrations) == 0 {
		return nil
	}
	var manifests []iter.Seq2[v2.Node, error]
	for _, m := range c.migrations {
		manifests = append(manifests, r.manifestNodes(ctx, m))
	}
	var w writes
	for key, err := range join(merged(manifests), listing.Keys()) {
		switch {
		case err != nil:
			return err
		case key.after == nil:
			if !r.mayHaveExpired(*key.before) && !r.accountedFor(c, key.before.Key) {
				w.deleted++
			}
		case key.before == nil:
			if c.newSinceFinish(*key.after) {
				w.written.add(key.after.Key)
			}
		case rewritten(key.before, key.after):
			w.written.add(key.after.Key)
		}
	}
	if w.any() {
		r.reportWrites(w)
		r.block("written_since", "a client has written to v2 since the migration finished (%s), and v3 does not have that. Stop the client. If v2 is the side to keep, use state: reset and migrate again; if v3 is, use state: purged with require_migrated: false", w)
	}
	return nil
}

// newSinceFinish judges a key that is in no manifest.
func (c coverage) newSinceFinish(node v2.Node) bool {
	for _, m := range c.migrations {
		if m.Contains(node.Key) && (!keypath.Hidden(node.Key) || node.Index > m.Summary.V2Index) {
			return true
		}
	}
	return false
}

// accountedFor reports whether a migrated key left v2 by a purge, or because
// the cluster was rebuilt from a v3 snapshot, which holds no v2 data.
func (r *run) accountedFor(c coverage, key string) bool {
	for _, m := range c.migrations {
		rebuilt := m.Summary.ClusterID != r.records.clusterID || r.result.V2Index < m.Summary.V2Index
		if m.Contains(key) && (rebuilt || r.records.purgedSince(m, single(key))) {
			return true
		}
	}
	return false
}

func (r *run) writtenMeanwhile(w writes) error {
	r.reportWrites(w)
	return fmt.Errorf("v2 was written during the migration (%s), so it has not finished and v3 must not be used yet: stop the client, keep it stopped, and run the task again", w)
}
