//go:build e2e

package adoption

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

func TestColourOnATerminal(t *testing.T) {
	t.Parallel()
	need.Command(t, "script")
	s := newShell(t)
	s.write("site.yml", "- hosts: all\n")
	for command, want := range map[string]bool{
		"interlock lint":                           true,
		"interlock lint | cat":                     false,
		"interlock lint --color never":             false,
		"interlock lint --format json":             false,
		"NO_COLOR=1 interlock lint":                false,
		"NO_COLOR=1 interlock lint --color always": true,
	} {
		if out := s.exits(0, "TERM=xterm NO_COLOR= script -qec '"+command+"' /dev/null"); strings.Contains(out, "\x1b[") != want {
			t.Errorf("%s prints %q", command, out)
		}
	}
}

func TestCompletionInBash(t *testing.T) {
	t.Parallel()
	newShell(t).exits(0, `
		source <(interlock completion bash)
		_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[-1]} prev=${COMP_WORDS[-2]}; }
		set +e
		COMP_WORDS=(interlock explain stale-se) COMP_CWORD=2
		__start_interlock 2> /dev/null
		echo "[${COMPREPLY[*]}]"`, "[stale-service]")
}
