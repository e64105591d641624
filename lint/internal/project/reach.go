package project

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// links are what a playbook, a task file or a role names, read from its syntax
// alone. That costs far less than a walk, and errs toward too many.
type links struct {
	// named are the files and roles that it uses for certain.
	named []File
	// guessed are those that a templated or missing name might mean.
	guessed []File
	// missing are the base names of files that were not found.
	missing []string
}

// Uses returns the files and role folders that a playbook, a task file or a
// role names for certain. A role is given as a [File] whose Path is its folder.
func (p *Project) Uses(file File) []File { return p.linksOf(file).named }

// UsesAll returns the paths of [Project.Uses], and of what those use in turn.
func (p *Project) UsesAll(start File) map[string]bool {
	seen := map[string]bool{}
	for queue := []File{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range p.Uses(queue[0]) {
			if !seen[next.Path] {
				seen[next.Path] = true
				queue = append(queue, next)
			}
		}
	}
	return seen
}

// MayReach reports whether running a playbook could touch a file or a role
// that wanted accepts. Of a file that does not exist, only the base name is offered.
func (p *Project) MayReach(start File, wanted func(path string) bool) bool {
	seen := map[string]bool{start.Path: true}
	for queue := []File{start}; len(queue) > 0; queue = queue[1:] {
		if wanted(queue[0].Path) {
			return true
		}
		found := p.linksOf(queue[0])
		if slices.ContainsFunc(found.missing, wanted) {
			return true
		}
		for _, next := range slices.Concat(found.named, found.guessed) {
			if !seen[next.Path] {
				seen[next.Path] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

// RoleFile stands for a whole role where a [File] is wanted.
func RoleFile(dir string) File { return File{Path: dir, Role: dir} }

// IsRole reports whether the file stands for a whole role.
func (f File) IsRole() bool { return f.Path == f.Role }

func (p *Project) linksOf(file File) *links {
	if known, ok := p.links.Load(file.Path); ok {
		return known.(*links)
	}
	dir := filepath.Dir(file.Path)
	s := scan{Project: p, from: playbook.Search{PlaybookDir: dir, FileDirs: []string{dir}}}
	if file.Role != "" {
		s.from.Role, s.from.PlaybookDir = p.loader.RoleAt(file.Role), p.Root
	}
	switch {
	case file.IsRole():
		s.roleParts(file.Role)
	case file.Kind == Playbook:
		s.playbook(file.Path)
	case file.Kind == Tasks:
		s.tasks(p.Tasks(file))
	}
	p.links.Store(file.Path, &s.links)
	return &s.links
}

// scan collects the links of one file.
type scan struct {
	*Project
	from  playbook.Search
	links links
}

func (s *scan) roleParts(dir string) {
	for _, call := range s.from.Role.Dependencies {
		s.role(call.Name)
	}
	for _, part := range s.Below(dir) {
		if part.Role == dir && part.Kind == Tasks {
			s.links.named = append(s.links.named, part)
		}
	}
}

var ownFolder = regexp.MustCompile(`\{\{\s*playbook_dir\s*\}\}`)

func (s *scan) playbook(path string) {
	book, err := s.loader.Playbook(path)
	if err != nil {
		return
	}
	s.links.named = append(s.links.named, File{Path: book.Dir + "/group_vars"}, File{Path: book.Dir + "/host_vars"})
	for _, play := range book.Plays {
		s.from.Collections = play.Collections
		if play.Import != nil {
			s.file(play.Import, Playbook, s.loader.FindPlaybook(ownFolder.ReplaceAllLiteralString(play.Import.Text(), book.Dir), book.Dir))
		}
		for _, entry := range play.VarsFiles {
			for _, name := range entry.AsList() {
				s.file(name, Data, s.loader.FindFile("vars", name.Text(), s.from))
			}
		}
		for _, call := range play.Roles {
			s.role(call.Name)
		}
		s.tasks(slices.Concat(play.PreTasks, play.Tasks, play.PostTasks, play.Handlers))
	}
}

func (s *scan) tasks(tasks []*playbook.Task) {
	for _, task := range tasks {
		name := task.Args[playbook.FreeForm]
		switch task.Module {
		case "":
			s.tasks(slices.Concat(task.Block, task.Rescue, task.Always))
		case "include_role", "import_role":
			s.role(task.Args["name"])
		case "include", "include_tasks", "import_tasks":
			s.file(name, Tasks, s.loader.FindFile("tasks", name.Text(), s.from))
		case "include_vars":
			if name == nil {
				name = task.Args["file"]
			}
			s.file(name, Data, s.loader.FindFile("vars", name.Text(), s.from))
		}
	}
}

// role links every role of the name, since which one is meant depends on the playbook.
func (s *scan) role(node *source.Node) {
	name := node.Text()
	pattern := wildcard(name)
	if pattern == name {
		if role := s.loader.FindRole(name, s.from); role != nil {
			s.links.named = append(s.links.named, RoleFile(role.Dir))
		}
	}
	pattern = filepath.Base(pattern)
	fits, fitsShort := matcher(pattern), matcher(pattern[strings.LastIndexByte(pattern, '.')+1:])
	for _, dir := range s.Roles {
		if fits(dir) || fitsShort(dir) {
			s.links.guessed = append(s.links.guessed, RoleFile(dir))
		}
	}
}

func (s *scan) file(node *source.Node, kind Kind, found string) {
	if found != "" {
		file := File{Path: s.files.Real(found), Kind: kind}
		if kind == Tasks {
			file.Role = s.Identify(file.Path).Role
		}
		s.links.named = append(s.links.named, file)
		return
	}
	name := wildcard(node.Text())
	if name == "" {
		name = "*"
	}
	pattern := filepath.Base(name)
	s.links.missing = append(s.links.missing, pattern)
	fits := matcher(pattern)
	intoRoles := strings.Contains(name, "roles/") || strings.Contains(name, "..")
	for _, file := range s.Files {
		if (file.Kind == kind || kind == Data && file.Kind == Vars) && (file.Role == "" || intoRoles) && fits(file.Path) {
			s.links.guessed = append(s.links.guessed, file)
		}
	}
}

// wildcard puts a star in place of all from a name's first template to its last.
func wildcard(name string) string {
	first, last := strings.IndexByte(name, '{'), strings.LastIndexByte(name, '}')
	if first < 0 || last < first {
		return name
	}
	return name[:first] + "*" + name[last+1:]
}

// matcher tests the base names of paths against a pattern with one star or none.
func matcher(pattern string) func(path string) bool {
	before, after, wild := strings.Cut(pattern, "*")
	if !wild {
		end := "/" + pattern
		return func(path string) bool { return strings.HasSuffix(path, end) }
	}
	return func(path string) bool {
		base := path[strings.LastIndexByte(path, '/')+1:]
		return strings.HasPrefix(base, before) && strings.HasSuffix(base, after)
	}
}
