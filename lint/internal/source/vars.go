package source

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

// IsDataExtension reports whether Ansible reads a file with an extension as YAML or JSON.
func IsDataExtension(extension string) bool {
	return extension != "" && slices.Contains(varsExtensions, extension)
}

// VarsAt reads the variables that Ansible finds under a name such as
// group_vars/all: the first of base, base.yml, base.yaml and base.json, and of a
// folder all its files, merged in order. opaque says that one of the files was
// encrypted or unreadable, and so may set more.
// The caller must not change the results.
func (f *Files) VarsAt(base string) (vars Vars, files []string, opaque bool) {
	found := f.variables.Get(base, func() (found variables) {
		found.vars, found.files, found.opaque = f.readVars(base)
		return found
	})
	return found.vars, slices.Clip(found.files), found.opaque
}

type variables struct {
	vars   Vars
	files  []string
	opaque bool
}

func (f *Files) readVars(base string) (vars Vars, files []string, opaque bool) {
	for _, extension := range varsExtensions {
		if path := base + extension; f.IsDir(path) {
			files = f.varsFilesIn(path, map[string]bool{})
			break
		} else if f.Exists(path) {
			files = []string{f.Real(path)}
			break
		}
	}
	for _, path := range files {
		root, err := f.YAML(path)
		switch {
		case err != nil || root != nil && root.Kind == Vault:
			opaque = true
		case root.IsNull() || root.Kind == List && len(root.Items) == 0:
		case root.Kind != Map:
			f.Report(&Problem{root.Pos, "a file of variables must hold a map of names to values"})
			opaque = true
		case vars == nil:
			vars = root.AsVars()
		default:
			maps.Copy(vars, root.AsVars())
		}
	}
	return vars, files, opaque
}

func (f *Files) varsFilesIn(dir string, seen map[string]bool) []string {
	dir = f.Real(dir)
	if seen[dir] {
		return nil
	}
	seen[dir] = true
	var files []string
	for _, name := range f.List(dir) {
		path, extension := filepath.Join(dir, name), filepath.Ext(name)
		switch {
		case strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~"):
		case extension == "" && f.IsDir(path):
			files = append(files, f.varsFilesIn(path, seen)...)
		case slices.Contains(varsExtensions, extension) && f.IsFile(path):
			files = append(files, f.Real(path))
		}
	}
	return files
}
