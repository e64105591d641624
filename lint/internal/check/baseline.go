package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/baseline"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

func (s *session) readBaseline() error {
	s.baselinePath = filepath.Join(s.project.Root, baseline.DefaultName)
	named := s.options.Baseline != ""
	if named {
		s.baselinePath = locate(s.files, s.options.WorkDir, s.options.Baseline)
	}
	if s.options.NoBaseline || !s.files.Exists(s.baselinePath) && (!named || s.options.UpdateBaseline) {
		return nil
	}
	accepted, err := baseline.Read(s.files, s.baselinePath)
	if err == nil {
		s.accepted = *accepted
	}
	return err
}

// soundsAccepted reports whether the baseline has a finding of the same words in the same file.
func (s *session) soundsAccepted(f rules.Finding) bool {
	path, message := s.relative(f.Pos.Path), s.portable(f.Message)
	return slices.ContainsFunc(s.accepted.Findings, func(entry baseline.Finding) bool { return entry.Path == path && entry.Message == message })
}

// applyBaseline returns the findings and problems that are new, or with
// --update-baseline accepts those too. Only a run over the whole project can
// tell that an entry no longer occurs, so no other drops any.
func (s *session) applyBaseline(findings []Finding, problems []*source.Problem, whole bool, result *Result) ([]Finding, []*source.Problem, error) {
	var current, fresh baseline.Baseline
	matcher := s.accepted.Matcher()
	before := len(findings) + len(problems)
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		entry := baseline.Finding{Path: s.relative(f.Pos.Path), Rule: f.Rule, Fingerprint: f.Fingerprint, Message: s.portable(f.Message)}
		current.Findings = append(current.Findings, entry)
		known := matcher.TakeFinding(entry)
		if !known {
			fresh.Findings = append(fresh.Findings, entry)
		}
		return known || s.options.UpdateBaseline
	})
	problems = slices.DeleteFunc(problems, func(p *source.Problem) bool {
		entry := baseline.Problem{Path: s.relative(p.Pos.Path), Message: s.portable(p.Message)}
		current.Problems = append(current.Problems, entry)
		known := matcher.TakeProblem(entry)
		if !known {
			fresh.Problems = append(fresh.Problems, entry)
		}
		return known || s.options.UpdateBaseline
	})
	result.Counts.Baselined += before - len(findings) - len(problems)
	whole = whole && !s.isNarrowed()
	if !s.options.UpdateBaseline {
		if whole {
			result.Counts.Mended += matcher.Unused()
		}
		return findings, problems, nil
	}
	if !whole {
		current.Findings, current.Problems = slices.Concat(s.accepted.Findings, fresh.Findings), slices.Concat(s.accepted.Problems, fresh.Problems)
	}
	result.Updated = s.baselinePath
	return findings, problems, current.Write(s.baselinePath)
}

func (s *session) portable(text string) string {
	return strings.ReplaceAll(text, s.project.Root+"/", "")
}
