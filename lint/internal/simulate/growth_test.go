package simulate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// A fact that is built on itself, under ever other groups or switches, could double at each step.
func TestChainsOfFactsStaySmall(t *testing.T) {
	for name, link := range map[string]string{
		"groups":   "- hosts: [a%[1]d, b%[1]d]\n  tasks:\n    - set_fact: {dir: \"{{ dir | default('/srv') }}/%[1]d\"}\n",
		"switches": "- hosts: all\n  tasks:\n    - set_fact: {dir: \"{{ dir | default('/srv') }}/%[1]d\"}\n      when: a%[1]d or b%[1]d\n",
	} {
		t.Run(name, func(t *testing.T) {
			var text strings.Builder
			for i := range 9 {
				fmt.Fprintf(&text, link, i)
			}
			text.WriteString("- hosts: all\n  tasks:\n    - {file: {path: x, state: absent}, when: \"'4' in dir\"}\n")
			dir := t.TempDir()
			path := filepath.Join(dir, "site.yml")
			if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			steps := simulate.Playbook(playbook.NewLoader(source.NewFiles(), dir, dir), path, simulate.Options{}).Steps
			if when := steps[len(steps)-1].When; when.Size() > 8 || !strings.Contains(when.String(), "'4' in dir#") {
				t.Errorf("the last step runs when %s", when)
			}
		})
	}
}
