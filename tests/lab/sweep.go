package lab

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// labsDir holds a folder for each lab, locked for as long as its test runs.
// It is not under TMPDIR, which may be a tmpfs or too long for ssh's sockets.
const labsDir = "/var/tmp/interlock-labs"

// claim removes the labs of dead tests, then makes and locks a folder for a new one.
func claim() (dir string, lock *os.File, err error) {
	if err := os.MkdirAll(labsDir, 0o700); err != nil {
		return "", nil, err
	}
	// Held so that no other process sees the new folder before it is locked.
	all, err := lockDir(labsDir, unix.LOCK_EX)
	if err != nil {
		return "", nil, err
	}
	defer all.Close()

	others, _ := filepath.Glob(filepath.Join(labsDir, "interlock-*"))
	for _, other := range others {
		if dead, err := lockDir(other, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = remove(other) // If its hosts are still dying, the next lab tries again.
			dead.Close()
		}
	}
	if dir, err = os.MkdirTemp(labsDir, "interlock-"); err != nil {
		return "", nil, err
	}
	lock, err = lockDir(dir, unix.LOCK_EX)
	return dir, lock, err
}

func lockDir(dir string, how int) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// cgroups returns a lab's cgroup in each hierarchy that systemd uses here.
func cgroups(labDir string) []string {
	var groups []string
	for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/systemd", "/sys/fs/cgroup/unified"} {
		if _, err := os.Stat(filepath.Join(root, "cgroup.procs")); err == nil {
			groups = append(groups, filepath.Join(root, filepath.Base(labDir)))
		}
	}
	return groups
}

// remove deletes a stopped lab. The folder goes last, as it is the record of the rest.
func remove(labDir string) error {
	var dirs []string
	for _, group := range cgroups(labDir) {
		_ = filepath.WalkDir(group, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	for _, dir := range slices.Backward(dirs) {
		if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(labDir)
}
