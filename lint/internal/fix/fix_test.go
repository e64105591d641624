package fix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

// In a case's text, » marks the fix's At and « its Before. An empty want means that the file is left alone.
var cases = []struct {
	name             string
	kind             rules.FixKind
	text, from, want string
}{
	{"first notify", rules.AddNotify, "Restart",
		"- »name: é # why\n  copy:\n    content: |\n      x\n\n# next\n- ping:\n",
		"- name: é # why\n  copy:\n    content: |\n      x\n  notify: Restart\n\n# next\n- ping:\n"},
	{"name that needs quotes", rules.AddNotify, "till : on", "- »copy: a=b\n", "- copy: a=b\n  notify: \"till : on\"\n"},
	{"name that reads as a boolean", rules.AddNotify, "on", "- »copy: a=b\n", "- copy: a=b\n  notify: \"on\"\n"},
	{"task in braces", rules.AddNotify, "R", "- »{ copy: {a: b} }\n", "- { copy: {a: b}, notify: R }\n"},
	{"second notify", rules.AddNotify, "B", "- »copy: a=b\n  notify: 'A' # why\n  tags: x\n", "- copy: a=b\n  notify:\n    - 'A' # why\n    - 'B'\n  tags: x\n"},
	{"list of notifies", rules.AddNotify, "B", "- »copy: a=b\n  notify:\n  - A\n", "- copy: a=b\n  notify:\n  - A\n  - B\n"},
	{"notifies in brackets", rules.AddNotify, "B", "- »copy: a=b\n  notify: [A]\n", "- copy: a=b\n  notify: [A, B]\n"},
	{"block that notifies", rules.AddNotify, "B", "- notify: A\n  block:\n    - »copy: a=b\n", ""},
	{"list that is used again", rules.AddNotify, "B", "- »copy: a=b\n  notify: &all\n    - A\n- ping:\n  notify: *all\n", ""},
	{"text that keeps its blank lines", rules.AddNotify, "B", "- »shell: |+\n    x\n\n- ping:\n", ""},
	{"misspelt", rules.CorrectNotify, "Restart", "- {name: é, notify: [A, »\"Restrat\"]}\n", "- {name: é, notify: [A, \"Restart\"]}\n"},
	{"misspelt, and now needs quotes", rules.CorrectNotify, "a: b", "- notify: »a b\n", "- notify: \"a: b\"\n"},
	{"started", rules.SetRestarted, "", "- »name: get started\n  service: {name: started, state: 'started'}\n", "- name: get started\n  service: {name: started, state: 'restarted'}\n"},
	{"started, on one line", rules.SetRestarted, "", "- »service: name=started state=started\n", "- service: name=started state=restarted\n"},
	{"state from a variable", rules.SetRestarted, "", "- »service: {state: '{{ s | d(started) }}'}\n", ""},
	{"daemon_reload", rules.AddDaemonReload, "", "- »systemd:\n      state: started\n  become: true\n", "- systemd:\n      state: started\n      daemon_reload: true\n  become: true\n"},
	{"daemon_reload, on one line", rules.AddDaemonReload, "", "- »systemd: state=started name=a\n", "- systemd: state=started daemon_reload=true name=a\n"},
	{"daemon_reload, in braces", rules.AddDaemonReload, "", "- »systemd: {name: '{{ a }}'}\n", "- systemd: {name: '{{ a }}', daemon_reload: true}\n"},
	{"daemon_reload, turned off", rules.AddDaemonReload, "", "- »systemd: {daemon_reload: false}\n", ""},
	{"daemon_reload, for service", rules.AddDaemonReload, "", "- »service: {state: started}\n", ""},
	{"move", rules.MoveBefore, "", "---\n# Handlers\n- «name: a\n\n# why\n- »name: b\n  ping:\n\n- name: c\n", "---\n# Handlers\n# why\n- name: b\n  ping:\n\n- name: a\n\n- name: c\n"},
	{"move between lists", rules.MoveBefore, "", "- block:\n    - «name: a\n- »name: b\n", ""},
	{"flush", rules.AddFlush, "", "- block:\n    - ping:\n\n    # why\n    - »ansible.builtin.uri:\n",
		"- block:\n    - ping:\n\n    - name: Run the handlers that are pending\n      ansible.builtin.meta: flush_handlers\n\n    # why\n    - ansible.builtin.uri:\n"},
	{"flush, with the task's tags", rules.AddFlush, "", "- »uri:\n  tags: [check, 'a: b']\n",
		"- name: Run the handlers that are pending\n  meta: flush_handlers\n  tags: [check, \"a: b\"]\n- uri:\n  tags: [check, 'a: b']\n"},
	{"flush among handlers", rules.AddFlush, "", "- handlers:\n    - »uri:\n", ""},
	{"bool", rules.AddBool, "up", "- when: »not up and setup # up\n", "- when: not up | bool and setup # up\n"},
	{"bool, used twice", rules.AddBool, "up", "- when: »up is defined and up\n", ""},
	{"bool, compared", rules.AddBool, "up", "- when: »up != ''\n", ""},
}

func TestMake(t *testing.T) {
	savings := map[string]func(string) string{
		"LF":           func(text string) string { return text },
		"BOM and CRLF": func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, c := range cases {
		for saving, save := range savings {
			t.Run(c.name+", "+saving, func(t *testing.T) {
				if got, ok := mend(t, c.kind, c.text, c.from, save); ok != (c.want != "") || ok && got != save(c.want) {
					t.Errorf("got %v:\n%s\nwant:\n%s", ok, got, c.want)
				}
			})
		}
	}
}

func TestNoLineEndIsAdded(t *testing.T) {
	if got, _ := mend(t, rules.AddNotify, "R", "- »copy: a=b", strings.Clone); got != "- copy: a=b\n  notify: R" {
		t.Errorf("got %q", got)
	}
}

func mend(t *testing.T, kind rules.FixKind, argument, marked string, save func(string) string) (string, bool) {
	files := source.NewFiles()
	path := filepath.Join(files.Real(t.TempDir()), "tasks.yml")
	place := func(mark string) source.Pos {
		before, _, _ := strings.Cut(marked, mark)
		line := before[strings.LastIndexByte(before, '\n')+1:]
		return source.Pos{Path: path, Line: strings.Count(before, "\n") + 1, Column: len([]rune(line)) + 1}
	}
	text := save(strings.NewReplacer("»", "", "«", "").Replace(marked))
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	patch, ok := Make(files, rules.Fix{Kind: kind, At: place("»"), Before: place("«"), Text: argument})
	return Apply(text, patch.Edits), ok
}
