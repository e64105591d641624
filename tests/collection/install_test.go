//go:build e2e

package collection

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/modules/collection"
	"github.com/interlock/interlock/tests/lab"
)

// It runs in a copy of the source, and -o makes make take the binaries that are built already.
func TestInstallLeavesAReleaseAlone(t *testing.T) {
	t.Parallel()
	need.Command(t, "make")
	c := controller{dir: t.TempDir()}
	c.run(t, fmt.Sprintf(`mkdir -p source/dist/build/linux-amd64; cd source
		cp -r %s/{Makefile,go.mod,go.sum,docs,internal,modules,pkg,playbooks} .
		ln -s %s dist/interlock; ln -s %s dist/build/linux-amd64/library
		echo release | tee dist/SHA256SUMS dist/%s
		make install -o linter -o dist/build/linux-amd64/library ARCHITECTURES=amd64 PREFIX="$PWD/.."`,
		lab.Quote(need.Checkout(t)), lab.Quote(need.Built(t, "interlock")), lab.Quote(need.Built(t, "library")), collection.ArchiveName))

	for _, name := range []string{"SHA256SUMS", collection.ArchiveName} {
		if c.run(t, "cat source/dist/"+name) != "release\n" {
			t.Errorf("make install rewrote dist/%s", name)
		}
	}
	if listed := c.run(t, "test -x bin/interlock; ansible-doc -l interlock.cluster"); !strings.Contains(listed, "quorum_gate") {
		t.Errorf("the installed collection has:\n%s", listed)
	}
}
