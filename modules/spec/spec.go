// Package spec declares each module's options, result and documentation. The
// module itself, its reference pages and the linter all read them from here,
// so nothing in this package may import a client library.
//
// A module has one file, which registers it. Descriptions are plain sentences;
// `code` in a description and "quoted" text in a doc tag are shown as code.
package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pkg/module"
)

// Collection is the name of the Ansible collection that ships the modules.
const Collection = "interlock.cluster"

// Module is all that is known about a module without running it.
type Module struct {
	Name string
	// Summary is one line with no full stop.
	Summary string
	// Description and Notes hold one paragraph an element.
	Description, Notes []string
	// Options and Result are zero values of the module's two structs.
	Options, Result any
	// Examples is a YAML list of tasks, which call the module by its short name.
	Examples string
}

var registry = map[string]Module{}

func register(m Module) { registry[m.Name] = m }

// All returns the modules, sorted by name.
func All() []Module {
	return slices.SortedFunc(maps.Values(registry), func(a, b Module) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns the module that a task names, with or without the collection.
func Find(name string) (Module, bool) {
	m, ok := registry[strings.TrimPrefix(name, Collection+".")]
	return m, ok
}

// DeclaredOptions lists the module's options. It panics on a wrong
// declaration, which this package's tests rule out.
func (m Module) DeclaredOptions() []module.Option {
	options, err := module.Options(m.Options)
	if err != nil {
		panic(err)
	}
	return options
}
