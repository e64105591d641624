package playbook

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Search says from where a role or a file is asked for.
type Search struct {
	// PlaybookDir is the folder of the play's file, and TopDir of the playbook that was run.
	PlaybookDir, TopDir string
	// Role is the one that asks, or nil.
	Role *Role
	// FileDirs are the folders of the including task files, innermost first.
	FileDirs    []string
	Collections []string
}

type searchKey struct {
	kind, name, playbookDir, topDir, list string
	role                                  *Role
}

func (s Search) key(kind, name string, list []string) searchKey {
	return searchKey{kind, name, s.PlaybookDir, s.TopDir, strings.Join(list, "\x00"), s.Role}
}

// FindFile returns the file that Ansible would read for a name, or "". The
// kind is "tasks", "handlers", "vars", "templates" or "files".
func (l *Loader) FindFile(kind, name string, from Search) string {
	return l.found.Get(from.key(kind, name, from.FileDirs), func() string {
		for _, dir := range from.folders(kind) {
			if path := l.fileIn(dir, name); path != "" {
				return path
			}
		}
		// Some playbooks in subfolders are written to be copied to the root, and run there.
		if kind != "templates" && kind != "files" && strings.Contains(name, "/") {
			return l.fileIn(l.Root, name)
		}
		return ""
	})
}

// FindFolder returns the folder that `copy` would take for a relative name, or "".
func (l *Loader) FindFolder(name string, from Search) string {
	for _, dir := range from.folders("files") {
		if path := filepath.Join(dir, name); name != "" && !filepath.IsAbs(name) && l.Files.IsDir(path) {
			return path
		}
	}
	return ""
}

// GlobFiles returns every file that [Loader.FindFile] gives for some name that
// matches a pattern, in which * stands for any part of a name. As these are
// guesses, it leaves out files that do not hold that kind of thing, and those
// outside the asking role when the role has some of its own. The caller must
// not change the result.
func (l *Loader) GlobFiles(kind, pattern string, from Search) []string {
	return l.globbed.Get(from.key(kind, pattern, from.FileDirs), func() []string { return l.globFiles(kind, pattern, from) })
}

func (l *Loader) globFiles(kind, pattern string, from Search) []string {
	var paths []string
	names, folders := map[string]bool{}, from.folders(kind)
	startsPattern := func(dir string) bool { return strings.HasPrefix(pattern, dir+"/") }
	if filepath.IsAbs(pattern) && strings.Contains(pattern, "*") && !startsPattern(l.Root) && !slices.ContainsFunc(folders, startsPattern) {
		return nil // an empty variable makes "/*" of a pattern, which would be the whole machine
	}
	for _, dir := range folders {
		if paths != nil && from.Role != nil && !strings.HasPrefix(dir+"/", from.Role.Dir+"/") {
			continue
		}
		if filepath.IsAbs(pattern) {
			dir = "/"
		}
		for _, name := range l.glob(dir, "", strings.Split(strings.TrimLeft(pattern, "/"), "/")) {
			if path := filepath.Join(dir, name); !names[name] && !slices.Contains(paths, path) && l.mayHold(kind, path) {
				paths = append(paths, path)
			}
			names[name] = true
		}
	}
	return paths
}

// mayHold reports whether a file's content fits a kind. It records no problem.
func (l *Loader) mayHold(kind, path string) bool {
	if kind == "templates" || kind == "files" {
		return true
	}
	root, err := l.Files.Peek(path)
	switch {
	case err != nil:
		return false
	case root.IsNull() || root.Kind == source.Vault:
		return true
	case kind == "vars":
		return root.Kind == source.Map
	}
	return root.Kind == source.List && !slices.ContainsFunc(root.Items, func(item *source.Node) bool {
		return !item.IsNull() && (item.Kind != source.Map || item.Get("hosts") != nil || IsPlay(item))
	}) && (filepath.Base(filepath.Dir(path)) == kind || AreTasks(root.Items))
}

// glob returns the names, relative to base, of the files that parts match below base/prefix.
func (l *Loader) glob(base, prefix string, parts []string) []string {
	path := filepath.Join(base, prefix)
	switch {
	case len(parts) == 0 && l.Files.IsFile(path):
		return []string{prefix}
	case len(parts) == 0:
		return nil
	case !strings.Contains(parts[0], "*"):
		return l.glob(base, filepath.Join(prefix, parts[0]), parts[1:])
	case !l.Files.IsDir(path), path != l.Root && strings.HasPrefix(l.Root, strings.TrimSuffix(path, "/")+"/"):
		return nil // what lies around the project is not its own
	}
	var names []string
	for _, entry := range l.Files.List(path) {
		if matched, _ := filepath.Match(parts[0], entry); matched && entry[0] != '.' {
			names = append(names, l.glob(base, filepath.Join(prefix, entry), parts[1:])...)
		}
	}
	return names
}

// folders lists where files of a kind are looked for, in order.
func (s Search) folders(kind string) []string {
	var dirs []string
	add := func(parts ...string) {
		if dir := filepath.Join(parts...); parts[0] != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	role := ""
	if s.Role != nil {
		role = s.Role.Dir
	}
	if kind == "tasks" || kind == "handlers" {
		for _, dir := range s.FileDirs {
			add(dir)
		}
		add(role, kind)
		add(role, "tasks")
		add(role)
		for _, dir := range []string{s.PlaybookDir, s.TopDir} {
			add(dir)
			add(dir, kind)
		}
		return dirs
	}
	for _, dir := range slices.Concat([]string{role}, s.FileDirs, []string{s.PlaybookDir, s.TopDir}) {
		add(dir, kind)
		add(dir)
	}
	return dirs
}

// FindPlaybook returns the file that import_playbook names from a folder, or "".
func (l *Loader) FindPlaybook(name, dir string) string {
	if path := l.fileIn(dir, name); path != "" {
		return path
	}
	parts := strings.Split(name, ".")
	if len(parts) < 3 || strings.Contains(name, "/") {
		return ""
	}
	if last := parts[len(parts)-1]; last == "yml" || last == "yaml" {
		parts = parts[:len(parts)-1]
	}
	for collection := range l.collectionDirs(parts[0]+"."+parts[1], Search{PlaybookDir: dir}) {
		if path := l.withExtension(filepath.Join(collection, "playbooks", filepath.Join(parts[2:]...)), ".yml", ".yaml"); path != "" {
			return path
		}
	}
	return ""
}

// fileIn resolves ".." in the text, as Ansible mostly does, and failing that
// through symbolic links, as it does elsewhere.
func (l *Loader) fileIn(dir, name string) string {
	if name == "" {
		return ""
	}
	if !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	if path := filepath.Clean(name); l.Files.IsFile(path) {
		return path
	}
	if strings.Contains(name, "..") && l.Files.IsFile(name) {
		return l.Files.Real(name)
	}
	return ""
}

func (l *Loader) withExtension(base string, extensions ...string) string {
	for _, extension := range extensions {
		if l.Files.IsFile(base + extension) {
			return base + extension
		}
	}
	return ""
}
