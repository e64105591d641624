package check

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// mayDiffer returns a test for the variables that the edits may have given another value.
// It reads syntax alone, and spares evaluating nearly all of them.
func (c *comparer) mayDiffer(edited []project.File) func(variable string) bool {
	if slices.ContainsFunc(edited, func(file project.File) bool { return file.Kind == project.Inventory }) {
		return func(string) bool { return true }
	}
	return c.withDerived(func(path string, found map[string]bool) {
		was, is := c.old.valuesByKey(path), c.now.valuesByKey(path)
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is)) {
			if was[name] != is[name] {
				found[name] = true
			}
		}
	})
}

// isRotated returns a test for the edited secrets, and what is made from them. One that is set in several places, or for some hosts, is left out.
func (c *comparer) isRotated() func(variable string) bool {
	return c.withDerived(func(path string, found map[string]bool) {
		if match := varsOfHosts.FindStringSubmatch(path); match != nil && match[1] != "group_vars/all" {
			return
		}
		was := c.old.valuesByKey(path)
		c.now.eachDefinition(c.now.project.Identify(path), func(name string, value *source.Node) {
			isSecret := value.Kind == source.Vault || inventory.HoldsSecret(name, value)
			if isSecret && was[name] != "" && was[name] != simulate.Spelling(value) && c.now.options.Extra[name] == nil && c.now.countDefinitions(name) == 1 {
				found[name] = true
			}
		})
	})
}

// withDerived returns a test for the variables that a search finds in the edited files, and those made from them. It searches when first asked.
func (c *comparer) withDerived(search func(path string, found map[string]bool)) func(variable string) bool {
	names := sync.OnceValue(func() map[string]bool {
		found := map[string]bool{}
		for _, path := range c.edits.Files {
			search(path, found)
		}
		if len(found) > 0 {
			c.now.addDerived(found)
		}
		return found
	})
	return func(variable string) bool { return names()[variable] }
}

var varsOfHosts = regexp.MustCompile(`/((?:group|host)_vars/[^/.]+)`)

func (s *session) countDefinitions(variable string) (count int) {
	for _, file := range s.project.Files {
		s.eachDefinition(file, func(name string, _ *source.Node) {
			if name == variable {
				count++
			}
		})
	}
	return count
}

func (s *session) valuesByKey(path string) map[string]string {
	values := map[string]string{}
	s.eachDefinition(s.project.Identify(path), func(name string, value *source.Node) { values[name] += simulate.Spelling(value) })
	return values
}

// addDerived adds to some variables those that are made from them.
func (s *session) addDerived(names map[string]bool) {
	users := map[string][]string{}
	for _, file := range s.project.Files {
		s.eachDefinition(file, func(name string, value *source.Node) {
			for _, used := range jinja.Names(value, false) {
				users[used] = append(users[used], name)
			}
		})
	}
	for queue := slices.Collect(maps.Keys(names)); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			if !names[user] {
				names[user], queue = true, append(queue, user)
			}
		}
	}
}

// eachDefinition visits the variables that a file sets.
func (s *session) eachDefinition(file project.File, visit func(name string, value *source.Node)) {
	var search func(node *source.Node, defines bool)
	search = func(node *source.Node, defines bool) {
		for _, item := range node.Items {
			search(item, false)
		}
		for _, field := range node.Fields {
			switch {
			case field.Value == nil:
			case defines || node.Get("role") != nil && field.Name != "vars":
				visit(field.Name, field.Value)
			default:
				search(field.Value, field.Name == "vars" || strings.HasSuffix(field.Name, "set_fact"))
			}
		}
	}
	if file.Kind == project.Asset || file.Kind == project.Other || file.Kind == project.Inventory {
		return
	}
	if root, _ := s.files.Peek(file.Path); root != nil { // what cannot be read sets nothing known
		search(root, filepath.Base(filepath.Dir(file.Path)) != "meta")
	}
}
