// Package atomicfile writes a file so that no reader, and no crash, sees half of it.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces a file's content, keeping its owner, its permissions and any link to it.
// An error names no path, since the user never sees the draft.
func Write(path string, data []byte) error {
	err := replace(path, data)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

func replace(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode, user, group := fs.FileMode(0o644), -1, -1
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		mode = info.Mode().Perm()
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			user, group = int(stat.Uid), int(stat.Gid)
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) // gone already, unless something failed
	// Only root may give a file away. Anyone else keeps its group, if they are in it.
	if draft.Chown(user, group) != nil {
		_ = draft.Chown(-1, group)
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
