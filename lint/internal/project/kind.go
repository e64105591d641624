package project

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// Kind is what a file is to Ansible.
type Kind uint8

// The kinds of file.
const (
	// Other is not Ansible's.
	Other Kind = iota
	Playbook
	// Tasks holds tasks or handlers.
	Tasks
	// Vars holds variables, or a role's metadata.
	Vars
	Inventory
	// Asset is a role's template or file.
	Asset
	// Data is YAML of no known use, which a playbook may read as variables.
	Data
)

// File is a file of the project.
type File struct {
	Path string
	Kind Kind
	// Role is the folder of the role that the file is a part of, or "".
	Role string
	// VarsDir is the group_vars or host_vars folder that holds the file, or "".
	VarsDir string
}

// Identify recognises a file by where it lies and what it holds. The file need
// not exist any longer.
func (p *Project) Identify(path string) File {
	file := File{Path: path}
	name := filepath.Base(path)
	for dir := filepath.Dir(path); dir != p.Root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		switch part := filepath.Base(dir); part {
		case "group_vars", "host_vars":
			if holdsVars(dir, path) {
				file.Kind, file.VarsDir = Vars, dir
			}
			return file
		case "tasks", "handlers", "defaults", "vars", "meta", "templates", "files":
			if p.isRole(filepath.Dir(dir)) {
				file.Kind, file.Role = kindInRole(part, name), filepath.Dir(dir)
				if inner := path[len(dir):]; (strings.Contains(inner, "/templates/") || strings.Contains(inner, "/files/")) && p.kindByContent(path, 0) != Tasks {
					file.Kind = Asset // Ansible also looks for these beside a file of tasks
				}
				return file
			}
		}
	}
	file.Kind = p.kindByContent(path, 0)
	return file
}

// IdentifyNamed is [Project.Identify] for a file that the user asked about. It
// takes for a playbook, so that the fault is reported, YAML that is too broken
// to tell and a play that lacks its dash.
func (p *Project) IdentifyNamed(path string) File {
	file := p.Identify(path)
	if file.Kind != Data {
		return file
	}
	text, _ := p.files.Text(path)
	root, err := p.files.Peek(path)
	isBroken := err != nil && strings.Contains(err.Error(), "invalid YAML") && !strings.Contains(text, "{{") && !hasTemplateLines(text)
	if isBroken || root.Get("hosts").Text() != "" && (root.Get("tasks") != nil || root.Get("roles") != nil) {
		file.Kind = Playbook
	}
	return file
}

// isRole tells a role from a folder of playbooks that has tasks/main.yml beside or among them.
func (p *Project) isRole(dir string) bool {
	if known, ok := p.roleDirs.Load(dir); ok {
		return known.(bool)
	}
	isRole := p.loader.IsRole(dir)
	if isRole && filepath.Base(filepath.Dir(dir)) != "roles" && !p.files.IsDir(dir+"/meta") && !p.files.IsDir(dir+"/defaults") {
		isRole = !slices.ContainsFunc(slices.Concat(p.files.List(dir), []string{"tasks/main.yml", "tasks/main.yaml"}), func(name string) bool {
			return isYAML(name) && p.kindByContent(dir+"/"+name, 0) == Playbook
		})
	}
	p.roleDirs.Store(dir, isRole)
	return isRole
}

func kindInRole(part, name string) Kind {
	switch {
	case part == "templates" || part == "files":
		return Asset
	case !isYAML(name) && name != "main" && name != "main.json":
		return Other
	case part == "tasks" || part == "handlers":
		return Tasks
	}
	return Vars
}

// holdsVars reports whether Ansible may read a file in group_vars or host_vars. At the top, its name is a group's or a host's.
func holdsVars(varsDir, path string) bool {
	name, isAtTop := filepath.Base(path), filepath.Dir(path) == varsDir
	extension := filepath.Ext(name)
	if source.IsDataExtension(extension) {
		return true
	}
	switch extension {
	case "":
		return !isAtTop || !isForeign(name)
	case ".txt", ".cfg", ".conf", ".ini", ".toml", ".cue", ".j2":
		return false
	}
	return isAtTop && filepath.Base(varsDir) == "host_vars" && !isForeign(name) // the last part of a domain
}

func isYAML(name string) bool {
	return strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
}

// isForeign spares the reading of files whose names say that they are
// something else, or an editor's copy.
func isForeign(name string) bool {
	switch filepath.Ext(name) {
	case ".py", ".pyc", ".go", ".rb", ".js", ".jsx", ".ts", ".tsx", ".c", ".h", ".java", ".php", ".rs", ".sh", ".ps1", ".sql",
		".md", ".rst", ".adoc", ".html", ".css", ".scss", ".xml", ".svg", ".png", ".jpg", ".gif", ".pdf",
		".tf", ".tfvars", ".lock", ".log", ".patch", ".diff", ".spec", ".repo", ".service", ".pem", ".crt", ".key",
		".gz", ".tgz", ".zip", ".jar", ".orig", ".bak", ".rej", ".retry", ".swp":
		return true
	}
	return strings.HasSuffix(name, "~") || slices.Contains([]string{"README", "LICENSE", "CHANGELOG", "TODO"}, name)
}

func isTemplate(path string) bool {
	switch filepath.Ext(path) {
	case ".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".tftpl", ".erb":
		return true
	}
	return filepath.Base(filepath.Dir(path)) == "templates"
}

// maxIncludeDepth ends the chase through files that only include others.
const maxIncludeDepth = 8

func (p *Project) kindByContent(path string, depth int) Kind {
	name := filepath.Base(path)
	yaml := isYAML(name)
	switch {
	case !p.files.IsFile(path) && yaml:
		return Data
	case !p.files.IsFile(path), !yaml && (isForeign(name) || !p.files.IsOverlaid(path) && !isText(path)):
		return Other
	}
	text, err := p.files.Text(path)
	if err != nil && yaml {
		return Vars // so that it is read, and the reason reported
	}
	if startsList(text) && !isTemplate(path) {
		if kind := p.kindOfList(path, text, depth); kind != Other && (yaml || kind == Playbook || !strings.Contains(name, ".")) {
			return kind
		}
	}
	switch {
	case yaml && !isTemplate(path) && p.isSpoiltPlaybook(path, text):
		return Playbook // so that the fault is reported
	case yaml && filepath.Base(filepath.Dir(path)) == "vars" && !hasTemplateLines(text):
		return Vars
	case (!yaml || strings.Contains(text, "hosts") || strings.Contains(text, "children")) && inventory.IsInventory(p.files, path):
		return Inventory
	case !yaml:
		return Other
	case strings.Contains("\n"+text, "\nall:\n") && strings.Contains(text, " hosts:") && !hasTemplateLines(text):
		if _, err := p.files.Peek(path); err != nil {
			return Inventory
		}
	}
	return Data
}

// isText reports whether a file starts as text does, in UTF-8 or UTF-16.
func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var buffer [512]byte
	n, _ := io.ReadFull(file, buffer[:])
	return !bytes.Contains(buffer[:n], []byte{0, 0})
}

// startsList reports whether text, if it is YAML or JSON, holds a list.
func startsList(text string) bool {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "---"))
		if line != "" && line[0] != '#' && line[0] != '%' {
			inner := strings.TrimSpace(line[1:])
			return line == "-" || line[0] == '-' && (line[1] == ' ' || line[1] == '\t') || line[0] == '[' && (inner == "" || inner[0] == '{')
		}
	}
	return false
}

func (p *Project) kindOfList(path, text string, depth int) Kind {
	root, err := p.files.Peek(path)
	if err != nil {
		return kindOfBroken(text)
	}
	items := root.AsList()
	if slices.ContainsFunc(items, playbook.IsPlay) {
		return Playbook
	}
	if !playbook.AreTasks(items) {
		return Other
	}
	// The old `include` takes playbooks and tasks alike: what it names decides.
	if slices.ContainsFunc(items, func(item *source.Node) bool { return item.Get("include") == nil }) {
		return Tasks
	}
	for _, item := range items {
		name, _, _ := strings.Cut(strings.TrimSpace(item.Get("include").Text()), " ")
		if target := p.loader.FindPlaybook(name, filepath.Dir(path)); target != "" && depth < maxIncludeDepth {
			if p.kindByContent(target, depth+1) == Playbook {
				return Playbook
			}
			break
		}
	}
	return Tasks
}

// kindOfBroken judges a list that does not parse by the keys on its lines.
func kindOfBroken(text string) Kind {
	if hasTemplateLines(text) {
		return Other
	}
	kind := Other
	for line := range strings.Lines(text) {
		entry := strings.TrimLeft(line, " \t-")
		key, _, _ := strings.Cut(entry, ":")
		switch outer := len(line)-len(entry) <= 4; {
		case outer && (key == "hosts" || key != "include" && playbook.IsImport(key)):
			return Playbook
		case outer && playbook.IsTaskWord(key):
			kind = Tasks
		}
	}
	return kind
}

// hasTemplateLines reports whether text only becomes YAML once it is rendered.
func hasTemplateLines(text string) bool {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "{%") || strings.HasPrefix(line, "{{") || strings.HasPrefix(line, "%{") || strings.HasPrefix(line, "<%") {
			return true
		}
	}
	return false
}

var (
	playLine     = regexp.MustCompile(`(?m)^(- |  )(hosts|(ansible\.builtin\.)?import_playbook): `)
	playBodyLine = regexp.MustCompile(`(?m)^(- |  )(tasks|roles|pre_tasks|(ansible\.builtin\.)?import_playbook):`)
)

// isSpoiltPlaybook recognises plays behind something that is no list: a conflict marker, a code fence, stray text.
func (p *Project) isSpoiltPlaybook(path, text string) bool {
	if !strings.Contains(text, "\n- ") || hasTemplateLines(text) || !playLine.MatchString(text) || !playBodyLine.MatchString(text) {
		return false
	}
	_, err := p.files.Peek(path)
	return err != nil
}
