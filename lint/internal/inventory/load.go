package inventory

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// Load reads sources as Ansible reads its -i options: files, folders and lists
// of hosts. It reads on past mistakes, and reports them to files.
func Load(files *source.Files, sources []string) *Inventory {
	b := newBuilder(files)
	b.Sources = sources
	for _, path := range sources {
		switch {
		case path == "":
		case strings.Contains(path, ",") && !files.Exists(path):
			b.readHostList(path)
		default:
			path = expandHome(path)
			dir := path
			if !files.IsDir(path) {
				dir = filepath.Dir(path) // Of a link, its own folder counts, not its target's.
			}
			b.inventoryDirs = append(b.inventoryDirs, files.Real(dir))
			b.readPath(path, map[string]bool{})
		}
	}
	inv := b.withinLimits()
	inv.variables() // Read now, so that their problems are reported.
	return inv
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// Dirs returns the folders whose group_vars and host_vars belong to the sources.
func (inv *Inventory) Dirs() []string { return inv.inventoryDirs }

func (b *builder) readHostList(list string) {
	for entry := range strings.SplitSeq(list, ",") {
		name, port := strings.TrimSpace(entry), 0
		if host, number, _ := splitAddress(name); !strings.Contains(host, "[") {
			name, port = host, number
		}
		if name != "" && b.hosts[name] == nil {
			b.join(b.host(name, port, source.Pos{}), b.groups[Ungrouped])
		}
	}
}

var ignoredEndings = []string{".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}

// isIgnored reports whether Ansible passes over a name in an inventory folder.
func isIgnored(name string) bool {
	return name[0] == '.' || name == "group_vars" || name == "host_vars" || name == "vars_plugins" ||
		slices.ContainsFunc(ignoredEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (b *builder) readPath(path string, seen map[string]bool) {
	if !b.files.IsDir(path) {
		b.failure = nil
		b.readFile(path)
		if b.failure != nil && b.refusal == nil {
			b.failure.Message += " (Ansible fails to read this inventory file)"
			b.files.Report(b.failure)
		}
		return
	}
	if dir := b.files.Real(path); !seen[dir] {
		seen[dir] = true
		for _, name := range b.files.List(dir) {
			if !isIgnored(name) {
				b.readPath(filepath.Join(dir, name), seen)
			}
		}
	}
}

func (b *builder) readFile(name string) {
	path := b.files.Real(name)
	b.Paths = append(b.Paths, path)
	text, err := b.files.Text(path)
	switch extension := filepath.Ext(name); {
	case err != nil:
		b.unreadable(err)
	case isScript(b.files, path, text):
		b.skip(path, "an inventory script is never run")
	case strings.HasPrefix(text, "$ANSIBLE_VAULT;"):
		b.skip(path, "the inventory is encrypted")
	case extension == ".json" && strings.TrimSpace(text) == "":
		b.skip(path, "the file is empty, as after a command that failed")
	case extension == ".toml":
		b.skip(path, "TOML inventories are not read")
	case looksLikeYAML(text) || source.IsDataExtension(extension) && !looksLikeINI(text):
		b.readYAML(name, text)
	default:
		b.checkINIEncoding(path, text)
		b.readINI(path, text)
	}
}

func (b *builder) unreadable(err error) {
	problem, _ := errors.AsType[*source.Problem](err)
	b.files.Report(problem)
	b.Dynamic, b.opaque = true, true
}

func (b *builder) skip(path, reason string) {
	b.Skipped = append(b.Skipped, source.Problem{
		Pos:     source.Start(path),
		Message: reason + "; save the output of `ansible-inventory --list` and pass that file",
	})
	b.Dynamic, b.opaque = true, true
}

func (b *builder) checkINIEncoding(path, text string) {
	switch b.files.Encoding(path) {
	case source.UTF8WithBOM:
		b.fail(source.Start(path), "the file starts with a byte order mark (BOM); save it as UTF-8 without one")
	case source.UTF16:
		b.fail(source.Start(path), "the file is saved as UTF-16; save it as UTF-8")
	default:
		if nul := strings.IndexByte(text, 0); nul >= 0 {
			b.fail(source.Pos{Path: path, Line: 1 + strings.Count(text[:nul], "\n"), Column: 1}, "this is not text")
		}
	}
}

func (b *builder) readYAML(name, text string) {
	path := b.files.Real(name)
	reader := yamlReader{b, map[int]bool{}}
	root, err := b.files.Peek(path)
	if err != nil {
		root, reader.many = yamlTemplate(path, text)
		if root == nil {
			b.unreadable(err)
			return
		}
		b.Template, b.opaque = true, true
	} else {
		b.Template = b.Template || strings.Contains(text, "${")
	}
	switch {
	case root == nil:
	case root.Kind != source.Map:
		b.fail(root.Pos, "a YAML inventory must be a map of groups")
		b.Dynamic = true
	case root.Get("plugin").Text() != "":
		b.skip(path, "an inventory plugin is never run")
	case isSaved(root):
		b.readSaved(root)
	default:
		if err == nil {
			_, _ = b.files.YAML(path) // Records an encoding that Ansible refuses.
		}
		if !b.Template && !namedAsYAML(name) {
			b.fail(root.Pos, "a YAML inventory's name must end in .yml, .yaml or .json, or have no extension")
		}
		for _, field := range root.Fields {
			reader.readGroup(field)
		}
	}
}

// namedAsYAML also accepts a name such as hosts.yml.sample, which is meant to be
// copied before it is used.
func namedAsYAML(path string) bool {
	extension := filepath.Ext(path)
	return extension == "" || extension == filepath.Base(path) || source.IsDataExtension(extension) ||
		source.IsDataExtension(filepath.Ext(strings.TrimSuffix(path, extension)))
}
