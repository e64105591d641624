package simulate

import (
	"regexp"
	"strings"
)

var groupLookup = regexp.MustCompile(`^groups(?:\[['"]([\w.-]+)['"]\]|\.(\w+))(?:[^(\w]|$)`)

// noteTemplateGroups records the groups that a template file names outright, as uses by its task.
func (w *walker) noteTemplateGroups(t *taskRun, it iteration) {
	if !isBuiltin(t.Task, "template") {
		return
	}
	name, known := it.arg(t.Task, "src").(string)
	if !known {
		return
	}
	path := w.loader.FindFile("templates", name, t.scope.search)
	if path == "" {
		return
	}
	text, _ := w.loader.Files.Text(path) // one that cannot be read names none
	for from := 0; ; from++ {
		i := strings.Index(text[from:], "groups")
		if i < 0 {
			return
		}
		from += i
		if from == 0 || !strings.ContainsAny(text[from-1:from], " {([+") || !isInExpression(text[:from]) {
			continue
		}
		if match := groupLookup.FindStringSubmatch(text[from:]); match != nil {
			w.GroupUses = append(w.GroupUses, GroupUse{match[1] + match[2], t.Pos, t.step.Play})
		}
	}
}

// isInExpression reports whether Jinja evaluates what follows the start of a template.
func isInExpression(start string) bool {
	line := start[max(0, len(start)-maxExpressionReach):]
	return max(strings.LastIndex(line, "{{"), strings.LastIndex(line, "{%")) > max(strings.LastIndex(line, "}}"), strings.LastIndex(line, "%}"))
}

// maxExpressionReach is how far back the opening of an expression is looked for.
const maxExpressionReach = 400
