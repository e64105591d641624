package suppress

import (
	"fmt"
	"strings"
	"testing"
)

func TestReach(t *testing.T) {
	const playbook = `- hosts: all
  tasks:

    - name: one
      copy:
        dest: a
      notify:
        - restart

    - block:
        - ping:
    - ping:
`
	const comment = "# interlock: ignore[a, b] - it is safe"
	for line, want := range map[int]string{1: "1-12", 2: "1-12", 3: "4-8", 4: "4-8", 6: "4-8", 8: "4-8", 9: "10-11", 11: "11-11"} {
		lines := strings.Split(playbook, "\n")
		lines[line-1] += "  " + comment
		found := Parse("a.yml", strings.Join(lines, "\n"))
		if len(found) != 1 || fmt.Sprint(found[0].Rules, found[0].Reason) != "[a b]it is safe" {
			t.Fatalf("on line %d: parsed as %+v", line, found)
		}
		if got := fmt.Sprint(found[0].First, "-", found[0].Last); got != want {
			t.Errorf("a comment on line %d covers %s, want %s", line, got, want)
		}
	}
}

func TestOtherText(t *testing.T) {
	if found := Parse("a.yml", "interlock: ignore[a] b\n# interlock: a linter\n# see interlock: ignore[a] b"); found != nil {
		t.Errorf("found %+v", found[0])
	}
	for line, want := range map[string]int{
		`- shell: echo "# interlock: ignore[a] b"`:          0,
		`- {name: 'it''s # interlock: ignore[a] b'}`:        0,
		`- name: Don't "wait"  # interlock: ignore[a] it's`: 1,
		`# interlock: ignore[a] "b"`:                        1,
	} {
		if found := Parse("a.yml", line); len(found) != want {
			t.Errorf("%s: found %d", line, len(found))
		}
	}
	if found := Parse("hosts", "[a]\n;interlock: ignore[a] b\nhost\nother"); len(found) != 1 || !found[0].Covers(3) || found[0].Covers(4) {
		t.Errorf("in INI, found %+v", found)
	}
	if found := Parse("a.yml", "# interlock: ignore everything"); len(found) != 1 || found[0].Rules != nil {
		t.Errorf("a malformed one gave %+v", found)
	}
}
