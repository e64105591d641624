// Package need lets a test ask for what it cannot run without. A missing
// tool skips the test and is listed at the end of `make test`; with CI=true
// it fails the test.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s", what)
	}
	if path := os.Getenv("INTERLOCK_SKIP_LOG"); path != "" {
		if log, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0); err == nil {
			fmt.Fprintf(log, "%s: needs %s\n", t.Name(), what)
			log.Close()
		}
	}
	t.Skipf("SKIPPED: needs %s", what)
}

// Root requires that the test runs as root.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
}

// Command returns the path of a program on the PATH.
func Command(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on the PATH")
	}
	return path
}

// ToolsDir is where `make tools` puts what Debian does not install.
func ToolsDir() string {
	if dir := os.Getenv("INTERLOCK_TOOLS"); dir != "" {
		return dir
	}
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	return filepath.Join(cache, "interlock")
}

// Tool returns the path of a file below [ToolsDir], such as
// "ansible-newest/bin/ansible-playbook".
func Tool(t testing.TB, name string) string {
	t.Helper()
	return existing(t, filepath.Join(ToolsDir(), name), name+" (make tools)")
}

// Built returns the path of something that `make build` puts in dist, such as
// "library" or "interlock".
func Built(t testing.TB, name string) string {
	t.Helper()
	return existing(t, filepath.Join(Checkout(t), "dist", name), "dist/"+name+" (make build)")
}

// Checkout returns the root of the source tree.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".golangci.yml")); err == nil {
			return dir
		}
	}
	t.Fatal("the test does not run inside the source tree")
	return ""
}

func existing(t testing.TB, path, what string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, what)
	}
	return path
}
