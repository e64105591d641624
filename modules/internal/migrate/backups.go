package migrate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"golang.org/x/sys/unix"

	"github.com/interlock/interlock/modules/internal/migrate/backup"
	v2 "github.com/interlock/interlock/modules/internal/migrate/v2"
)

func v2Item(node v2.Node) backup.Item {
	return backup.Item{Key: node.Key, Value: node.Value, Dir: node.Dir, Index: node.Index, Expires: node.OwnExpiry, Ends: node.Expiry}
}

func v3Item(kv *mvccpb.KeyValue) backup.Item {
	return backup.Item{Key: string(kv.Key), Value: string(kv.Value), Index: uint64(kv.ModRevision), Lease: kv.Lease}
}

// fingerprints are the items that were read back from a backup, a key with its
// value and index.
type fingerprints map[[16]byte]struct{}

func fingerprint(item backup.Item) [16]byte {
	digest := sha256.New()
	digestPair(digest, item.Key, item.Value)
	digestPair(digest, string(item.User), string(item.Role))
	fmt.Fprint(digest, item.Dir, item.Index)
	return [16]byte(digest.Sum(nil))
}

func (f fingerprints) has(item backup.Item) bool {
	_, found := f[fingerprint(item)]
	return found
}

func (r *run) backupPlace() place { return place{hostname(), r.options.Backup} }

func (r *run) reportBackups(places []place) {
	for _, p := range places {
		r.result.Backup, r.result.BackupHost = p.Path, p.Host
	}
}

// readBack requires that the backup is whole and holds all of items.
func (r *run) readBack(ctx context.Context, store string, items iter.Seq2[backup.Item, error]) (fingerprints, error) {
	held := fingerprints{}
	header, err := backup.Read(r.options.Backup, func(item backup.Item) error {
		held[fingerprint(item)] = struct{}{}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	if header.Store != store {
		return nil, fmt.Errorf("the backup %s is of %s keys", r.options.Backup, header.Store)
	}
	var lacking sample
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if !held.has(item) {
			lacking.add(cmp.Or(item.Key, string(item.User), string(item.Role)))
		}
	}
	if lacking.count > 0 {
		return nil, fmt.Errorf("the backup %s does not hold the present state of %s", r.options.Backup, lacking)
	}
	return held, nil
}

// checkBackupPath blocks unless a backup can be written, or the one that a run
// which was cut off has left will do.
func (r *run) checkBackupPath(ctx context.Context, store string, items iter.Seq2[backup.Item, error]) {
	path := r.options.Backup
	if _, err := os.Lstat(path); err == nil {
		if _, err := r.readBack(ctx, store, items); err != nil {
			r.block("backup", "%s exists on %s and is never overwritten, so give another path (%v)", path, hostname(), err)
		}
		return
	}
	dir := filepath.Dir(path)
	info, err := os.Stat(dir)
	for ; errors.Is(err, fs.ErrNotExist) && dir != "/"; info, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err == nil {
		err = unix.Access(dir, unix.W_OK)
	}
	if err != nil {
		r.block("backup", "%s cannot be written on %s: %s: %v", path, hostname(), dir, err)
	}
}

// ensureBackup returns once the disk is known to hold every key of items.
func (r *run) ensureBackup(ctx context.Context, store string, items iter.Seq2[backup.Item, error]) (fingerprints, error) {
	if err := r.report(ctx, progress{Step: "backing up"}, nil, nil); err != nil {
		return nil, err
	}
	path := r.options.Backup
	if _, err := os.Lstat(path); err != nil {
		header := backup.Header{Store: store, ClusterID: r.records.clusterID, Created: time.Now().UTC().Truncate(time.Second), Selection: r.selection}
		if err := backup.Write(path, header, items); err != nil {
			return nil, err
		}
		r.task.Changed()
	}
	if err := backup.Sync(path); err != nil {
		return nil, err
	}
	held, err := r.readBack(ctx, store, items)
	if err == nil {
		r.reportBackups([]place{r.backupPlace()})
	}
	return held, err
}
