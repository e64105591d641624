package check

import "testing"

func TestExcerptShowsNoValue(t *testing.T) {
	for line, want := range map[string]string{
		"  - name: Start it: now":         "  - name: Start it: now",
		"  - user: name=a password=b":     "  - user: …",
		`[{"password":["b"]}]`:            `[{"password": …`,
		"    - admin:hunter2":             "    - admin: …",
		"web[01:10:2] password=b":         "web[01:10:2] password= …",
		"[web:children]":                  "[web:children]",
		"  - block:":                      "  - block:",
		"# interlock: ignore[a] a reason": "# interlock: ignore[a] a reason",
	} {
		if got := excerpt(line); got != want {
			t.Errorf("%s is shown as %s", line, got)
		}
	}
}
