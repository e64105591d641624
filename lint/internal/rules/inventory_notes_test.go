package rules

import (
	"testing"

	"github.com/interlock/interlock/lint/internal/inventory"
)

func TestIsTestFixture(t *testing.T) {
	for _, c := range []struct {
		path        string
		whole, want bool
	}{
		{"/p/tests/two-members/hosts", true, true},
		{"/p/tests/two-members/hosts", false, false},
		{"/p/inventories/test/hosts", true, false},
		{"/p/hosts", true, false},
	} {
		p := &Pass{Inventory: &inventory.Inventory{Paths: []string{c.path}}, Project: &Project{Whole: c.whole, Playbooks: []string{"/p/site.yml"}}}
		if got := isTestFixture(p); got != c.want {
			t.Errorf("%s in a run on a folder (%t): got %t", c.path, c.whole, got)
		}
	}
}
