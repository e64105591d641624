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
	mayBeAbsent := !named || s.options.UpdateBaseline
	if s.options.NoBaseline || mayBeAbsent && !s.files.Exists(s.baselinePath) {
		return nil
	}
	if text, err := s.files.Text(s.baselinePath); err == nil && text == "" && s.options.UpdateBaseline {
		return nil // as mktemp leaves it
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
	return slices.ContainsFunc(s.accepted.Findings, func(entry baseline.Finding) bool {
		return entry.Path == path && entry.Message == message
	})
}

// applyBaseline adds to the result the findings and problems that are new, or
// with --update-baseline accepts those too.
func (s *session) applyBaseline(findings []Finding, problems []*source.Problem, want *targets, result *Result) error {
	var next baseline.Baseline
	matcher, accepting := s.accepted.Matcher(), s.options.UpdateBaseline
	for _, f := range findings {
		var fresh []*Finding
		for _, part := range f.withFolded() {
			entry := baseline.Finding{
				Path: s.relative(part.Pos.Path), Rule: part.Rule, Fingerprint: part.Fingerprint, Message: s.portable(part.Message),
			}
			if matcher.TakeFinding(entry) || accepting && s.shows(f) { // a run without --strict keeps what one with it accepted
				next.Findings = append(next.Findings, entry)
			} else {
				fresh = append(fresh, part)
			}
		}
		switch {
		case fresh == nil:
			result.Counts.Baselined++
		case s.shows(f):
			first := *fresh[0]
			first.Severity = f.Severity
			for _, other := range fresh[1:] {
				first.Mention(other.Finding)
			}
			result.Findings = append(result.Findings, first)
		default:
			result.Counts.Weak++
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return compareFindings(a.Finding, b.Finding) })
	for _, p := range problems {
		if entry := (baseline.Problem{Path: s.relative(p.Pos.Path), Message: s.portable(p.Message)}); matcher.TakeProblem(entry) || accepting {
			next.Problems = append(next.Problems, entry)
			result.Counts.Baselined++
		} else {
			result.Problems = append(result.Problems, p)
		}
	}
	rest, whole := matcher.Rest(&s.accepted), want.whole && !s.isNarrowed() && s.options.Rules == nil
	if !accepting {
		if whole {
			result.Counts.Mended += len(rest.Findings) + len(rest.Problems)
		}
		return nil
	}
	if !whole { // an entry is dropped only by a run that would have met it
		judged := s.judged(want)
		isGone := func(path string) bool { return slices.Contains(judged, filepath.Join(s.project.Root, path)) }
		next.Findings = append(next.Findings, slices.DeleteFunc(rest.Findings, func(f baseline.Finding) bool { return isGone(f.Path) })...)
		next.Problems = append(next.Problems, slices.DeleteFunc(rest.Problems, func(p baseline.Problem) bool { return isGone(p.Path) })...)
	}
	result.Updated = s.baselinePath
	return next.Write(s.baselinePath)
}

func (s *session) portable(text string) string {
	return strings.ReplaceAll(text, s.project.Root+"/", "")
}
