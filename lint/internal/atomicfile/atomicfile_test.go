package atomicfile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

func TestWriteKeepsOwnerAndMode(t *testing.T) {
	need.Root(t)
	const other = 1234
	path := filepath.Join(t.TempDir(), "site.yml")
	if err := os.WriteFile(path, []byte("old"), 0o640); err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(path, other, other); err != nil {
		t.Fatal(err)
	}
	if err := Write(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != other || stat.Gid != other || info.Mode() != 0o640 || info.Size() != 3 {
		t.Errorf("the file is now %d:%d, %v", stat.Uid, stat.Gid, info.Mode())
	}
}
