package playbook

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Settings are the paths that an ansible.cfg gives, made absolute.
type Settings struct {
	Inventory, Roles, Collections []string

	// entries are the file's values by "section.key".
	entries map[string]string
}

// SettingsFor returns the settings that apply to the playbooks of a folder, the
// strongest first: the environment, ANSIBLE_CONFIG, the nearest ansible.cfg
// above the folder, and the working directory's.
func (l *Loader) SettingsFor(dir string) []*Settings {
	all := []*Settings{{
		Inventory:   paths(os.Getenv("ANSIBLE_INVENTORY"), ",", l.WorkDir),
		Roles:       paths(os.Getenv("ANSIBLE_ROLES_PATH"), ":", l.WorkDir),
		Collections: paths(cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), os.Getenv("ANSIBLE_COLLECTIONS_PATHS")), ":", l.WorkDir),
	}}
	add := func(path string) bool {
		exists := l.Files.IsFile(path)
		if exists {
			all = append(all, l.settings.Get(path, func() *Settings { return l.readSettings(path) }))
		}
		return exists
	}
	for _, path := range paths(os.Getenv("ANSIBLE_CONFIG"), "\x00", l.WorkDir) {
		_ = add(path) || add(path+"/ansible.cfg")
	}
	for above := range l.upward(dir) {
		if add(above + "/ansible.cfg") {
			break
		}
	}
	add(l.WorkDir + "/ansible.cfg")
	return all
}

func (l *Loader) readSettings(path string) *Settings {
	text, err := l.Files.Text(path)
	if problem, ok := errors.AsType[*source.Problem](err); ok {
		l.Files.Report(problem)
	}
	entries, section, dir := map[string]string{}, "", filepath.Dir(path)
	var sections []string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, " ;")
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section, _, _ = strings.Cut(line[1:], "]")
			sections = append(sections, section)
		} else if sign := strings.IndexAny(line, "=:"); sign >= 0 {
			entries[section+"."+strings.ToLower(strings.TrimSpace(line[:sign]))] = strings.TrimSpace(line[sign+1:])
		}
	}
	// Python's reader lends the entries of [DEFAULT] to each section that is there.
	for name, value := range maps.Clone(entries) {
		key, isLent := strings.CutPrefix(name, "DEFAULT.")
		for _, section := range sections {
			if _, isOwn := entries[section+"."+key]; isLent && !isOwn {
				entries[section+"."+key] = value
			}
		}
	}
	return &Settings{
		Inventory:   paths(cmp.Or(entries["defaults.inventory"], entries["defaults.hostfile"]), ",", dir),
		Roles:       paths(entries["defaults.roles_path"], ":", dir),
		Collections: paths(cmp.Or(entries["defaults.collections_path"], entries["defaults.collections_paths"]), ":", dir),
		entries:     entries,
	}
}

func paths(list, separator, base string) []string {
	var all []string
	for path := range strings.SplitSeq(unquote(strings.TrimSpace(list)), separator) {
		path = os.ExpandEnv(strings.TrimSpace(path))
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		switch {
		case path == "":
		case filepath.IsAbs(path):
			all = append(all, filepath.Clean(path))
		default:
			all = append(all, filepath.Join(base, path))
		}
	}
	return all
}

// places are the folders in which a playbook's roles and collections are installed.
type places struct{ roles, collections []string }

func (l *Loader) placesFor(dir string) *places {
	return l.places.Get(dir, func() *places {
		found := &places{}
		if dir == "" {
			return found
		}
		for _, settings := range l.SettingsFor(dir) {
			found.roles = append(found.roles, settings.Roles...)
			found.collections = append(found.collections, settings.Collections...)
		}
		if found.roles == nil {
			found.roles = paths("~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles", ":", "/")
		}
		if found.collections == nil {
			found.collections = paths("~/.ansible/collections:/usr/share/ansible/collections", ":", "/")
		}
		found.collections = append([]string{dir + "/collections"}, found.collections...)
		return found
	})
}

// upward yields a folder and its parents, as far as the project's root.
func (l *Loader) upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := dir; dir != "" && yield(dir) && dir != l.Root && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
	}
}
