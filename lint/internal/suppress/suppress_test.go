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

func TestReachAsPeopleWriteTasks(t *testing.T) {
	for name, c := range map[string]struct{ tasks, want string }{
		"anchor":               {"- &a @\n  ping:\n- ping:", "3-4"},
		"alias":                {"- *a @\n- ping:", "3-3"},
		"spaced key":           {"- name : a @\n  ping:\n- ping:", "3-4"},
		"spaced braces":        {"- { ping: } @\n- ping:", "3-3"},
		"item of a loop":       {"- ping:\n  loop:\n  - a: b @\n- ping:", "3-5"},
		"end of a task":        {"- ping:\n  @\n- ping:", "3-3"},
		"end of the last task": {"- ping:\n- ping:\n  @", "4-4"},
		"end of a block":       {"- block:\n  - ping:\n  @\n- ping:", "3-4"},
		"in a rescue":          {"- block: []\n  rescue: # why\n  - ping: @\n  - ping:", "5-5"},
		"head of a script":     {"- shell: | @\n    a\n- ping:", "3-4"},
		"after a script":       {"- shell: |\n    a\n  @\n  when: b\n- ping:", "3-6"},
		"named in the task":    {`- name: "interlock: a" @`, "3-3"},
		"after noqa":           {"- ping: # noqa: x @", "3-3"},
		"in a file's content":  {"- copy:\n    content: |-\n      a\n\n      @\n- ping:", "none"},
		"commented out":        {"# - ping: @\n# @\n- ping:", "none"},
		"after a semicolon":    {"- name: a; interlock: ignore[a] b", "none"},
	} {
		text := strings.ReplaceAll("- hosts: all\n  tasks:\n  "+strings.ReplaceAll(c.tasks, "\n", "\n  ")+"\n", "@", "# interlock: ignore[a] b")
		got := "none"
		for _, comment := range Parse("a.yml", text) {
			got = fmt.Sprint(comment.First, "-", comment.Last)
		}
		if got != c.want {
			t.Errorf("%s: covers %s, want %s", name, got, c.want)
		}
	}
}

func TestReachAmongVariables(t *testing.T) {
	if found := Parse("a.yml", "groups:\n- name: a\n  labels: [b] # interlock: ignore[a] b\n- name: c\n"); found[0].First != 2 || found[0].Last != 3 {
		t.Errorf("found %+v", found[0])
	}
}

func TestACommentAfterThePlaysCoversNone(t *testing.T) {
	if found := Parse("a.yml", "- hosts: all\n  tasks:\n  - ping:\n# interlock: ignore[a] b\n"); found[0].Covers(3) {
		t.Errorf("found %+v", found[0])
	}
}

func TestAnotherToolsCommentIsNoReason(t *testing.T) {
	for after, want := range map[string]string{"# noqa: name": "", "why # yamllint disable-line": "why", "#12 in the tracker": "#12 in the tracker"} {
		if got := Parse("a.yml", "- ping: # interlock: ignore[a] "+after)[0].Reason; got != want {
			t.Errorf("%s: the reason is %q", after, got)
		}
	}
}
