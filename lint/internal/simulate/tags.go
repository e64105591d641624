package simulate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/source"
)

// Tags returns the step's own tags and those that it inherits.
func (s *Step) Tags() []string {
	if s.tagNames == nil {
		s.tagNames = tagNames(s.tags)
	}
	return s.tagNames
}

func tagNames(nodes []*source.Node) (tags []string) {
	for _, node := range nodes {
		if tag := strings.TrimSpace(node.Text()); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// TagsKeptBack returns the tags of a dynamic include that its tasks do not
// inherit: selecting one runs the include, and not what it includes.
func (in *Inclusion) TagsKeptBack() []string {
	if in.Step == nil {
		return nil
	}
	passed := tagNames(in.tags)
	return slices.DeleteFunc(slices.Clone(in.Step.Tags()), func(tag string) bool { return slices.Contains(passed, tag) })
}

// renderTags replaces the templates among tags by their assumed values.
func (e *env) renderTags(nodes []*source.Node) []*source.Node {
	if !slices.ContainsFunc(nodes, func(node *source.Node) bool { return jinja.IsTemplate(node.Text()) }) {
		return nodes
	}
	var rendered []*source.Node
	for _, node := range nodes {
		for _, tag := range e.texts(node) {
			rendered = append(rendered, source.NewScalar(tag, node.Pos))
		}
	}
	return rendered
}

// givenTags is the variable that lists the tags of an option. If there are none here, a run may still be given some.
func (w *walker) givenTags(variable string, tags []string, otherwise ...jinja.Value) jinja.Value {
	if len(tags) == 0 {
		return w.symbol(jinja.Variable{Name: variable, Defined: true, Guess: func() jinja.Value { return jinja.List(otherwise) }})
	}
	list := make(jinja.List, len(tags))
	for i, tag := range tags {
		list[i] = tag
	}
	return list
}

func (w *walker) selects(step *Step) bool {
	if len(w.Tags) == 0 && len(w.SkipTags) == 0 && !slices.ContainsFunc(step.tags, func(tag *source.Node) bool { return tag.Value == "never" }) {
		return true
	}
	return Selects(step.Tags(), w.Tags, w.SkipTags)
}

// Selects reports whether a task with some tags runs under --tags only and --skip-tags skip.
func Selects(tags, only, skip []string) bool {
	if len(tags) == 0 {
		tags = []string{"untagged"}
	}
	has := slices.Contains[[]string]
	named := func(list []string) bool {
		return slices.ContainsFunc(tags, func(tag string) bool { return has(list, tag) })
	}
	tagged := !slices.Equal(tags, []string{"untagged"})
	all := len(only) == 0 || has(only, "all")
	wanted := has(tags, "always") || named(only) || !has(tags, "never") && (all || tagged && has(only, "tagged"))
	skipped := has(skip, "all") && (!has(tags, "always") || has(skip, "always")) || named(skip) || tagged && has(skip, "tagged")
	return wanted && !skipped
}
