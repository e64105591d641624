// Package manual renders the declarations in package spec as documentation:
// the pages of docs/reference, and the text that ansible-doc reads.
package manual

import (
	"regexp"
	"strings"

	"github.com/interlock/interlock/pkg/module"
)

var (
	quoted     = regexp.MustCompile(`"([^"]*)"`)
	backquoted = regexp.MustCompile("`([^`]*)`")
)

// tagProse spells a doc tag, which cannot hold a backquote, as a description is spelt.
func tagProse(doc string) string { return quoted.ReplaceAllString(doc, "`$1`") }

// optionProse is an option's description, with the variables that stand in for it.
func optionProse(option module.Option) string {
	if len(option.Env) == 0 {
		return tagProse(option.Doc)
	}
	return tagProse(option.Doc) + " If not given, it is read from " + codeList(option.Env, " or ") + " on the host."
}

func codeList(words []string, separator string) string {
	return "`" + strings.Join(words, "`"+separator+"`") + "`"
}
