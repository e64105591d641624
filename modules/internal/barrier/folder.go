package barrier

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/interlock/interlock/modules/internal/durable"
)

// pollPause grows with the parties, all of whom may be reading on this one machine.
func pollPause(run *Run) time.Duration {
	return time.Duration(50+len(run.Parties)) * time.Millisecond
}

// folderStore keeps a run in one file, which is replaced whole, so that
// reading needs no lock.
type folderStore struct{ path string }

// InFolder returns the store of a run in a folder of this machine.
func InFolder(folder, name string) Store {
	return folderStore{filepath.Join(folder, url.PathEscape(name)+".json")}
}

func (s folderStore) String() string {
	host, _ := os.Hostname()
	return s.path + " on " + host
}

func (s folderStore) Load(context.Context) (*Run, error) {
	run := new(Run)
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return run, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the run: %w", err)
	}
	return run, decode(s.path, data, &runRecord{Run: run})
}

func (s folderStore) Update(ctx context.Context, change func(*Run) error) (*Run, bool, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, false, err
	}
	defer unlock()
	before, err := s.Load(ctx)
	if err != nil {
		return nil, false, err
	}
	run := before.Clone()
	if err := change(run); err != nil || run.Equal(before) {
		return before, false, err
	}
	if run.Exists() {
		err = durable.WriteFile(s.path, encodeRun(run), 0o644)
	} else {
		err = durable.Remove(s.path)
	}
	if err != nil {
		return before, false, fmt.Errorf("saving the run: %w", err)
	}
	return run, true, nil
}

func (s folderStore) Watch(ctx context.Context, done func(*Run) bool) error {
	for {
		run, err := s.Load(ctx)
		if err != nil || done(run) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollPause(run)):
		}
	}
}

func (s folderStore) Clear(ctx context.Context) (bool, error) {
	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, durable.Remove(s.path)
}

// lock locks the folder itself. The kernel drops the lock when the process dies.
func (s folderStore) lock(ctx context.Context) (unlock func(), err error) {
	dir := filepath.Dir(s.path)
	var folder *os.File
	if err = durable.MkdirAll(dir); err == nil {
		folder, err = os.Open(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("option path: %w", err)
	}
	locked := make(chan error, 1)
	go func() { locked <- syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) }()
	select {
	case err = <-locked:
		if err == nil {
			return func() { folder.Close() }, nil
		}
		folder.Close()
	case <-ctx.Done():
		err = fmt.Errorf("another call still has it: %w", context.Cause(ctx))
		go func() { <-locked; folder.Close() }()
	}
	return nil, fmt.Errorf("locking %s: %w", dir, err)
}
