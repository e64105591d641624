package simulate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/source"
)

// sameOptions has the names that modules accept for one option. In any one module, they mean the same or do not meet.
var sameOptions = map[string]string{"destfile": "dest", "path": "dest", "pkg": "name", "package": "name", "regex": "regexp"}

// Request is equal for steps that ask the same of a module for each item, by whatever
// spelling or variable. What is not known counts as it is written. It may hold secrets.
func (s *Step) Request() string {
	items := s.items()
	if s.task == nil || s.task.ArgsTemplate != nil || len(items) == 0 {
		return s.Definition()
	}
	requests := []string{s.task.Module[strings.LastIndexByte(s.task.Module, '.')+1:]}
	for _, e := range items {
		options, allKnown := map[string]string{}, true
		for name, node := range s.task.Args {
			text, known := e.optionText(name, node)
			if usual := sameOptions[name]; usual != "" && s.task.Args[usual] == nil {
				name = usual
			}
			options[name], allKnown = text, allKnown && known
		}
		for _, name := range slices.Sorted(maps.Keys(options)) {
			requests = append(requests, name+"="+options[name])
		}
		if !allKnown && s.task.Loop != nil {
			requests = append(requests, Spelling(s.task.Loop.Over))
		}
	}
	return strings.Join(requests, "\n")
}

func (e *env) optionText(name string, node *source.Node) (text string, known bool) {
	value := e.settled(jinja.Eval(node, e))
	if !jinja.Known(value) {
		return InUsualSpelling(Spelling(node)), false
	}
	plain := jinja.Plain(value)
	text = fmt.Sprint(plain)
	switch plain.(type) {
	case []any, map[string]any:
		text = fmt.Sprintf("%#v", plain) // these are written out with their types
	}
	switch number, isNumber := value.(int); {
	case name == "mode" && isNumber:
		return fmt.Sprintf("%o", number), true
	case name == "mode":
		return strings.TrimLeft(text, "0"), true
	}
	return text, true
}

// settled takes defaults for a value only where an inventory shows that nothing overrides them.
func (e *env) settled(value jinja.Value) jinja.Value {
	if e.hosts.inventory == nil {
		return value
	}
	return jinja.Assume(value)
}

var (
	verbatim     = regexp.MustCompile(`\{%-?\s*raw|^#jinja2:`)
	templateCode = regexp.MustCompile(`\{\{[^{}"']*(?:'\w+'[^{}"']*|"\w+"[^{}"']*)*\}\}`)
	factByKey    = regexp.MustCompile(`\bansible_facts(?:\.(\w+)|\['(\w+)'\])`)
	spacedSign   = regexp.MustCompile(` *([^\w ]) *`)
)

// InUsualSpelling evens out how the plain expressions of a template are spaced, quote words and name facts.
func InUsualSpelling(template string) string {
	if verbatim.MatchString(template) {
		return template
	}
	return templateCode.ReplaceAllStringFunc(template, func(code string) string {
		code = spacedSign.ReplaceAllString(strings.ReplaceAll(code, `"`, "'"), "$1")
		return factByKey.ReplaceAllString(code, "ansible_$1$2")
	})
}
