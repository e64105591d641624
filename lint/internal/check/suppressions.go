package check

import (
	"fmt"
	"slices"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/config"
	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/suppress"
)

// suppress returns the findings that no comment silences, at their own place or
// at one of their story, and the findings about the comments themselves.
func (s *session) suppress(findings []rules.Finding, files []project.File, judged []string) (left, faults []rules.Finding) {
	comments := map[string][]*suppress.Comment{}
	read := func(path string) []*suppress.Comment {
		if _, done := comments[path]; !done {
			text, _ := s.files.Text(path) // an unreadable file has none
			comments[path] = suppress.Parse(path, text)
			for _, comment := range comments[path] {
				if flaw := flawOf(comment); flaw != "" {
					faults = append(faults, aboutComment(invalidSuppression, comment, flaw, "write `# interlock: ignore[rule] why this is safe`"))
				}
			}
		}
		return comments[path]
	}
	type use struct {
		comment *suppress.Comment
		rule    string
	}
	used := map[use]bool{}
	for _, finding := range findings {
		silenced := false
		for _, place := range append([]rules.Note{{Pos: finding.Pos}}, finding.Trace...) {
			for _, comment := range read(place.Pos.Path) {
				if silences(comment, finding.Rule, place.Pos.Line) {
					silenced, used[use{comment, finding.Rule}] = true, true
				}
			}
		}
		if !silenced {
			left = append(left, finding)
		}
	}
	for _, file := range files {
		if file.Kind != project.Asset && file.Kind != project.Data {
			read(s.files.Real(file.Path))
		}
	}
	for _, path := range judged {
		for _, comment := range read(path) {
			for _, rule := range comment.Rules {
				if !used[use{comment, rule}] && rule != riskyChange && flawOf(comment) == "" && s.config.Levels[rule] != config.Off {
					message := "there is no " + rule + " finding here to ignore"
					faults = append(faults, aboutComment(staleSuppression, comment, message, "delete the comment"))
				}
			}
		}
	}
	slices.SortFunc(faults, compareFindings)
	return left, faults
}

func silences(comment *suppress.Comment, rule string, line int) bool {
	return comment.Covers(line) && comment.Reason != "" && slices.Contains(comment.Rules, rule)
}

func flawOf(comment *suppress.Comment) string {
	if len(comment.Rules) == 0 {
		return "the suppression names no rule"
	}
	known := append(RuleNames(), riskyChange)
	for _, rule := range comment.Rules {
		if slices.Contains(known, rule) {
			continue
		}
		if near := nearest.Name(rule, known); near != "" {
			return fmt.Sprintf("the suppression names the unknown rule %q; did you mean %q?", rule, near)
		}
		return fmt.Sprintf("the suppression names the unknown rule %q", rule)
	}
	if comment.Reason == "" {
		return "the suppression gives no reason, so it ignores nothing"
	}
	return ""
}

func aboutComment(rule Rule, comment *suppress.Comment, message, help string) rules.Finding {
	return rules.Finding{Rule: rule.Name, Severity: rule.Severity, Pos: comment.Pos, Message: message, Help: help, Cause: message}
}

// riskyChange is the name by which a suppression accepts a change. Once that is merged it ignores nothing, yet is never stale.
const riskyChange = "risky-change"

// accepts reports whether a suppression covers a change, by its own name or by that of the rule for its hazard.
func (s *session) accepts(change diff.Change) bool {
	names := append(change.Kind.Rules(), riskyChange)
	return slices.ContainsFunc(append([]source.Pos{change.Pos}, change.Also...), func(pos source.Pos) bool {
		comments := s.comments.Get(pos.Path, func() []*suppress.Comment {
			text, _ := s.files.Text(pos.Path) // an unreadable file has no suppression
			return suppress.Parse(pos.Path, text)
		})
		return slices.ContainsFunc(comments, func(comment *suppress.Comment) bool {
			return slices.ContainsFunc(names, func(rule string) bool { return silences(comment, rule, pos.Line) })
		})
	})
}
