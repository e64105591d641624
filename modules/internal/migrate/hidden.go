package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/interlock/interlock/modules/internal/etcd"
	"github.com/interlock/interlock/modules/internal/migrate/datadir"
	"github.com/interlock/interlock/modules/internal/migrate/keypath"
)

// coreOSFolder holds all the data of fleet, and some of other CoreOS tools.
const coreOSFolder = "/_coreos.com"

// dataDirCache holds the hidden names that data_dir had at a v2 index.
type dataDirCache struct {
	read   bool
	index  uint64
	hidden []string
}

func (r *run) searchDataDir(ctx context.Context) error {
	dir := r.options.DataDir
	if dir == "" {
		return nil
	}
	index, err := r.v2.Index(ctx)
	if err != nil || (r.dataDir.read && r.dataDir.index == index) {
		return err
	}
	status, err := r.status(ctx)
	if err != nil {
		return err
	}
	failures := 0
	return r.persist(ctx, "search data_dir "+dir+" for hidden keys", r.cluster.Timeout, func(context.Context) error {
		scan, err := datadir.Read(dir, r.options.WALDir)
		switch {
		case err != nil:
			// The member may have been writing or dropping a file just then.
			if failures++; failures < 3 {
				return etcd.Retry(err)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w: it must be the --data-dir of a member on this host", err)
			}
			return err
		case scan.ClusterID != status.Header.ClusterId:
			return fmt.Errorf("it belongs to cluster %x, and the endpoints to %x", scan.ClusterID, status.Header.ClusterId)
		case scan.RaftIndex < status.RaftIndex:
			return etcd.Retry(fmt.Errorf("its log ends at entry %d and the cluster's at %d: it must be of a running member, not a copy", scan.RaftIndex, status.RaftIndex))
		}
		r.dataDir = dataDirCache{true, index, scan.Hidden()}
		return nil
	})
}

// keepHiddenCopies makes listings read the hidden keys that unfinished migrations
// copied. A rerun that is not told of them would take them for deleted.
func (r *run) keepHiddenCopies(ctx context.Context, unfinished []*migration) error {
	owned, err := r.batchRevisions(ctx, unfinished...)
	if err != nil || len(owned) == 0 {
		return err
	}
	for kv, err := range r.v3Keys(ctx, r.selection) {
		if err != nil {
			return err
		}
		if owned[kv.ModRevision] && keypath.Hidden(keyOf(kv)) {
			r.hidden = append(r.hidden, keyOf(kv))
		}
	}
	return nil
}

// warnOfUnlistedHiddenKeys is the only notice of those at the top level: they
// keep no folder from being purged, and etcd 3.6 starts without them.
func (r *run) warnOfUnlistedHiddenKeys(ctx context.Context) error {
	if r.result.HiddenListed {
		return nil
	}
	r.warn("hidden v2 keys (with a name that starts with an underscore) could not be listed, and only named ones are included. etcd 3.6 drops those at the top level without a word. To find all, run the task on a member with data_dir")
	named := slices.ContainsFunc(slices.Concat(r.hidden, r.selection.Prefixes), func(key string) bool { return keypath.Within(key, coreOSFolder) })
	if named || !r.selection.Contains(coreOSFolder) {
		return nil
	}
	found, err := r.v2.Exists(ctx, coreOSFolder)
	if found {
		r.warn("v2 has the hidden folder %s, where fleet keeps its data, and it is not included: name it in hidden_keys or exclude, or use data_dir", coreOSFolder)
	}
	return err
}
