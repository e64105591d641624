package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/source"
	"github.com/interlock/interlock/lint/internal/state"
)

// rewritten returns the tasks whose file a service reads, and that now write other settings into it.
func (c *comparison) rewritten() (places []source.Pos) {
	asked := map[*event]bool{}
	for _, f := range slices.Concat(c.now.Facts(state.Stale), c.now.Facts(state.Unread)) {
		s := f.Since.Step
		if asked[f.Since] || f.Since.Kind != effect.Write || s.Notifies != nil || c.now.twin(s) == nil || len(c.old.WritesTo(f.Since.Path)) == 0 {
			continue
		}
		isRefreshed := slices.ContainsFunc(c.refreshed, func(service string) bool { return sameService(service, f.Subject) })
		if f.Property == state.Stale && (f.End != nil || isRefreshed) || f.Property == state.Unread && c.now.startedWhile(f) == nil {
			continue // the same change has the service take it up
		}
		asked[f.Since] = true
		if settings := c.now.settingsOf(s, f.Since.Path); settings != nil && !mayBeSame(c.old.settingsOf(c.now.twin(s), f.Since.Path), settings) {
			places = appendNew(places, s.Pos)
		}
	}
	return places
}

// mayBeSame reports whether two sorted lists of settings differ at most in values that have become variables.
func mayBeSame(was, is []string) bool {
	gone := slices.DeleteFunc(slices.Clone(was), func(line string) bool { return isAmong(is, line) })
	for _, line := range is {
		if isAmong(was, line) {
			continue
		}
		start, _, isTemplated := strings.Cut(line, anyValue)
		if !isTemplated || start == "" {
			return false
		}
		end := line[strings.LastIndex(line, anyValue)+len(anyValue):]
		i := slices.IndexFunc(gone, func(old string) bool {
			return strings.HasPrefix(old, start) && strings.HasSuffix(old[len(start):], end) && !strings.Contains(old, anyValue)
		})
		if i < 0 {
			return false
		}
		gone = slices.Delete(gone, i, i+1)
	}
	return len(gone) == 0
}

func isAmong(sorted []string, line string) bool {
	_, found := slices.BinarySearch(sorted, line)
	return found
}

// anyValue stands for an expression in a setting.
const anyValue = "{{}}"

// settingsOf returns the lines that a step writes into a file, sorted, and without comments, layout and templates.
func (s *side) settingsOf(of *step, file string) []string {
	var lines []string
	for _, e := range of.Events {
		if e.Path != file {
			continue
		}
		content := e.Content()
		if content.File != "" {
			content.Text = s.Text(content.File)
		}
		for line := range strings.Lines(content.Text) {
			line = strings.TrimSpace(line)
			if !comment.MatchString(line) && (e.Unit == nil || !effect.OnlySupervises(line) && !aroundTheProcess.MatchString(line)) {
				lines = append(lines, strings.Join(strings.Fields(expression.ReplaceAllString(line, anyValue)), ""))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

var comment = regexp.MustCompile(`^(?:$|#|;|//|\{#|\{\{\s*ansible_managed)`)

// aroundTheProcess finds more lines of a unit that make no difference to a process that runs already.
var aroundTheProcess = regexp.MustCompile(`^(?:\[|ExecStartP(?:re|ost))`)

// expression finds what may be spelt anew, as when a variable is renamed, and give the same text.
var expression = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}`)
