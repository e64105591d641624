package report

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

// object is a JSON object of a format that others define.
type object = map[string]any

// asCodeClimate returns the issues of GitLab's code quality report.
func (r Report) asCodeClimate() []object {
	issues := []object{}
	add := func(rule, severity, description, story, fingerprint string, pos source.Pos) {
		issues = append(issues, object{
			"type": "issue", "check_name": rule, "categories": []string{"Bug Risk"}, "severity": severity,
			"description": description, "fingerprint": fingerprint,
			// The body is Markdown, in which indented lines stay text.
			"content":  object{"body": "    " + strings.ReplaceAll(story, "\n", "\n    ")},
			"location": object{"path": r.Path(pos.Path), "lines": object{"begin": max(pos.Line, 1)}},
		})
	}
	for _, f := range r.Findings {
		severity := "major"
		if f.Severity == rules.Error {
			severity = "critical"
		}
		add(f.Rule, severity, r.headline(f), r.story(f), f.Fingerprint, f.Pos)
	}
	twins := map[string]int{}
	for _, problem := range r.Problems {
		message := r.sentence(problem.Message)
		identity := r.Path(problem.Pos.Path) + "\x00" + message
		twins[identity]++
		sum := sha256.Sum256(fmt.Append(nil, identity, twins[identity]))
		add(unreadableRule, "blocker", message, message, fmt.Sprintf("%x", sum[:16]), problem.Pos)
	}
	return issues
}
