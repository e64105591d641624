// Package datadir finds the names of hidden v2 keys, which the API cannot list,
// in the snapshot and the log of a member. It only reads, and takes no lock, so
// the member may be running.
//
// It does not replay the log: it returns every hidden name that was ever set,
// and leaves it to the API to say which still exist and what they hold.
package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/etcdserver/api/snap"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"

	"github.com/interlock/interlock/modules/internal/migrate/keypath"
)

// keysFolder is where the store keeps what clients see as the root.
const keysFolder = "/1"

// Scan is what a data folder holds.
type Scan struct {
	ClusterID uint64
	// RaftIndex is the last entry that was read.
	RaftIndex uint64

	hidden map[string]bool
	// gapEnd is the highest entry that the log lacks, and a snapshot must have.
	gapEnd uint64
}

// Hidden returns the hidden keys and folders that may exist.
func (s *Scan) Hidden() []string { return slices.Sorted(maps.Keys(s.hidden)) }

// Read scans a data folder. walDir may be empty.
func Read(dataDir, walDir string) (*Scan, error) {
	if walDir == "" {
		walDir = filepath.Join(dataDir, "member", "wal")
	}
	s := &Scan{hidden: map[string]bool{}}
	// The log comes first: a snapshot that is taken meanwhile only covers more.
	if err := s.readLog(walDir); err != nil {
		return nil, fmt.Errorf("reading the log: %w", err)
	}
	if err := s.readSnapshot(filepath.Join(dataDir, "member", "snap")); err != nil {
		return nil, fmt.Errorf("reading the snapshot: %w", err)
	}
	return s, nil
}

func (s *Scan) note(storePath string) {
	if key, ok := strings.CutPrefix(keypath.Clean(storePath), keysFolder+"/"); ok {
		for _, root := range keypath.HiddenRoots("/" + key) {
			s.hidden[root] = true
		}
	}
}

func filesEndingIn(dir, suffix string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (s *Scan) readLog(dir string) error {
	paths, err := filesEndingIn(dir, ".wal")
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("%s holds no .wal file", dir)
	}
	var files []fileutil.FileReader
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, fileutil.NewFileReader(file))
	}
	decoder := wal.NewDecoder(files...)
	for {
		var record walpb.Record
		err := decoder.Decode(&record)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			// The member may be writing the last record. The caller sees from
			// RaftIndex whether enough was read.
			return nil
		}
		if err != nil {
			return err
		}
		switch record.Type {
		case wal.CrcType:
			decoder.UpdateCRC(record.Crc)
		case wal.MetadataType:
			var metadata etcdserverpb.Metadata
			err = metadata.Unmarshal(record.Data)
			s.ClusterID = metadata.ClusterID
		case wal.EntryType:
			err = s.readEntry(record.Data)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Scan) readEntry(data []byte) error {
	var entry raftpb.Entry
	if err := entry.Unmarshal(data); err != nil {
		return err
	}
	if entry.Index > s.RaftIndex+1 {
		s.gapEnd = entry.Index - 1
	}
	s.RaftIndex = entry.Index
	if entry.Type != raftpb.EntryNormal {
		return nil
	}
	// As in the server, what is not a v3 request is a bare v2 one.
	var wrapped etcdserverpb.InternalRaftRequest
	if wrapped.Unmarshal(entry.Data) != nil {
		wrapped.V2 = new(etcdserverpb.Request)
		if err := wrapped.V2.Unmarshal(entry.Data); err != nil {
			return fmt.Errorf("entry %d: %w", entry.Index, err)
		}
	}
	if request := wrapped.V2; request != nil && (request.Method == "PUT" || request.Method == "POST") {
		s.note(request.Path)
	}
	return nil
}

func (s *Scan) readSnapshot(dir string) error {
	paths, err := filesEndingIn(dir, ".snap")
	if err != nil {
		return err
	}
	var covered uint64
	if len(paths) > 0 {
		snapshot, err := snap.Read(zap.NewNop(), paths[len(paths)-1])
		if err != nil {
			return err
		}
		var store struct{ Root storeNode }
		if err := json.Unmarshal(snapshot.Data, &store); err != nil {
			return err
		}
		s.walk(store.Root)
		covered = snapshot.Metadata.Index
	}
	if covered < s.gapEnd {
		return fmt.Errorf("neither it nor the log has the entries from %d to %d", covered+1, s.gapEnd)
	}
	s.RaftIndex = max(s.RaftIndex, covered)
	return nil
}

type storeNode struct {
	Path     string
	Children map[string]storeNode
}

func (s *Scan) walk(node storeNode) {
	s.note(node.Path)
	for _, child := range node.Children {
		s.walk(child)
	}
}
