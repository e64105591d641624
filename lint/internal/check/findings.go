package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/config"
	"github.com/interlock/interlock/lint/internal/policy"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// finish merges the rules' findings and applies the team's word on them. The
// suppressions in files are checked, and in judged one that silences nothing is stale.
func (s *session) finish(raw []rules.Finding, files []project.File, judged []string, counts *Counts) []Finding {
	isOff := func(f rules.Finding) bool {
		return s.config.Levels[f.Rule] == config.Off && !slices.Contains(s.options.Rules, f.Rule) || s.config.Excludes(f.Pos.Path)
	}
	raw = withoutEchoes(slices.DeleteFunc(raw, isOff))
	// Before merging, since each playbook that reaches a hazard has its own story.
	left, faults := s.suppress(raw, files, judged)
	// After suppressing, or the comments for every other rule would seem stale.
	isUnasked := func(f rules.Finding) bool { return s.options.Rules != nil && !slices.Contains(s.options.Rules, f.Rule) }
	left, faults = merge(slices.DeleteFunc(left, isUnasked)), slices.DeleteFunc(faults, isUnasked)
	counts.Suppressed += len(merge(slices.DeleteFunc(raw, isUnasked))) - len(left)

	var kept []Finding
	for _, finding := range append(left, slices.DeleteFunc(faults, isOff)...) {
		switch s.config.Levels[finding.Rule] {
		case config.Error:
			finding.Severity = rules.Error
		case config.Warning:
			finding.Severity = rules.Warning
		}
		kept = append(kept, Finding{Finding: finding, Excerpt: excerpt(s.line(finding.Pos))})
	}
	s.unfold(kept)
	s.fingerprint(kept)
	return kept
}

// withoutEchoes drops a finding at a handler where another, as sure as it, tells of a change that the same edit would mend.
func withoutEchoes(findings []rules.Finding) []rules.Finding {
	isShown := map[rules.Fix]bool{}
	for _, f := range findings {
		if f.Fix.Kind == rules.SetRestarted && f.Pos != f.Fix.At {
			isShown[f.Fix] = isShown[f.Fix] || !needsStrict(f)
		}
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool {
		shown, told := isShown[f.Fix]
		return told && f.Pos == f.Fix.At && (shown || needsStrict(f))
	})
}

// unfold gives each finding those that it stands for, unless another has them already.
func (s *session) unfold(findings []Finding) {
	type place struct {
		pos         source.Pos
		rule, cause string
	}
	taken := map[place]bool{}
	for _, f := range findings {
		taken[place{f.Pos, f.Rule, f.Cause}] = true
	}
	for i := range findings {
		for _, f := range findings[i].Folded {
			if at := (place{f.Pos, f.Rule, f.Cause}); !taken[at] {
				taken[at] = true
				findings[i].folded = append(findings[i].folded, Finding{Finding: f, Excerpt: excerpt(s.line(f.Pos))})
			}
		}
	}
}

// withFolded returns a finding, and then those that it stands for.
func (f *Finding) withFolded() []*Finding {
	all := []*Finding{f}
	for i := range f.folded {
		all = append(all, &f.folded[i])
	}
	return all
}

// Strict reports whether the finding is shown only with --strict.
func (f Finding) Strict() bool { return needsStrict(f.Finding) }

func needsStrict(f rules.Finding) bool { return policy.NeedsStrict(f.Rule, f.Doubts) }

func (s *session) shows(f Finding) bool {
	return !f.Strict() || s.isStrict() || s.options.Rules != nil
}

func (s *session) isStrict() bool { return s.options.Strict || s.config.Strict }

// merge keeps one finding for each cause: a firm one before a weak one, an
// error before a warning, then the shortest story.
func merge(findings []rules.Finding) []rules.Finding {
	slices.SortStableFunc(findings, func(a, b rules.Finding) int {
		return cmp.Or(compareFindings(a, b), before(!needsStrict(a), !needsStrict(b)), a.Doubts.Len()-b.Doubts.Len(),
			before(a.Severity == rules.Error, b.Severity == rules.Error), len(a.Trace)-len(b.Trace))
	})
	return slices.CompactFunc(findings, func(a, b rules.Finding) bool { return compareFindings(a, b) == 0 })
}

func before(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func compareFindings(a, b rules.Finding) int {
	return cmp.Or(a.Pos.Compare(b.Pos), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Cause, b.Cause))
}

func compareUnresolved(a, b simulate.Unresolved) int {
	return cmp.Or(a.Pos.Compare(b.Pos), strings.Compare(a.What, b.What), strings.Compare(a.Reason, b.Reason))
}

func (s *session) relative(path string) string { return strings.TrimPrefix(path, s.project.Root+"/") }

func (s *session) line(pos source.Pos) string {
	lines := s.lines.Get(pos.Path, func() []string {
		text, _ := s.files.Text(pos.Path) // a finding may lie in a folder, or in an argument
		return strings.Split(text, "\n")
	})
	if pos.Line < 1 || pos.Line > len(lines) {
		return ""
	}
	return strings.TrimRight(lines[pos.Line-1], " \t")
}

// maxExcerpt is how many characters of a line are shown.
const maxExcerpt = 160

// valueStart passes over the colons of [web:children] and web[1:3].
var valueStart = regexp.MustCompile(`:[\w:]*(?:$|[^\w:\]])|=`)

// excerpt cuts a line at its first value, unless that is one of Ansible's
// names. The value might be a password, or an argument under no_log.
func excerpt(line string) string {
	if runes := []rune(line); len(runes) > maxExcerpt {
		line = string(runes[:maxExcerpt]) + "…"
	}
	key, _, _ := strings.Cut(strings.TrimLeft(line, " \t-"), ": ")
	switch key {
	case "name", "hosts", "role", "notify", "listen", "register", "serial", "strategy", "state", "run_once", "delegate_to",
		"import_playbook", "include_tasks", "import_tasks", "meta", "# interlock", "; interlock":
		return line
	}
	if at := valueStart.FindStringIndex(line); at != nil && at[0] < len(line)-1 {
		return line[:at[0]+1] + " …"
	}
	return line
}
