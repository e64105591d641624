// Package runbooks tests the playbooks that users import, with hosts that are
// only names for this machine. What needs real hosts is in tests/incidents.
package runbooks

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/need"
	"github.com/interlock/interlock/tests/ansible"
)

// Setup is a way to install the runbooks, with a version of Ansible.
type Setup struct{ Newest, Collection bool }

// Between them, these two cover both versions and both ways to install.
var (
	OldestLibrary    = Setup{}
	NewestCollection = Setup{Newest: true, Collection: true}
)

// Runbook makes p run the named runbook, such as "scaleup".
func (s Setup) Runbook(t testing.TB, name string, p ansible.Playbook) ansible.Playbook {
	t.Helper()
	p.Newest = s.Newest
	playbooks := filepath.Join(need.Checkout(t), "playbooks")
	if !s.Collection {
		p.Path = filepath.Join(playbooks, name+".yml")
		return p
	}
	root := t.TempDir()
	collection := filepath.Join(root, "ansible_collections", "interlock", "cluster")
	err := errors.Join(
		os.MkdirAll(filepath.Join(collection, "plugins"), 0o755),
		os.Symlink(need.Built(t, "library"), filepath.Join(collection, "plugins", "modules")),
		os.CopyFS(filepath.Join(collection, "playbooks"), os.DirFS(playbooks)),
	)
	if err != nil {
		t.Fatal(err)
	}
	p.Path = "interlock.cluster." + name
	p.Env = append([]string{"ANSIBLE_LIBRARY=" + t.TempDir(), "ANSIBLE_COLLECTIONS_PATH=" + root}, p.Env...)
	return p
}
