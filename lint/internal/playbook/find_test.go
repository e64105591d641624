package playbook

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/lint/internal/source"
)

const searchTree = `
-- ansible.cfg --
[defaults]
roles_path = shared:/nowhere ; a comment
collections_path = vendor
-- plays/site.yml --
- hosts: all
  roles: [a, {role: a}, {role: a, size: 1, become: true}, {name: a, size: 1}, {role: a, when: x}, {role: a, when: [x]}]
- tasks: []
-- plays/roles/near/tasks/main.yml --
-- plays/roles/near/tasks/one.yml --
-- plays/roles/near/tasks/sub/one.yml --
-- plays/roles/near/tasks/os-a.yml --
-- plays/roles/near/tasks/os-b.yml --
-- plays/roles/near/templates/unit.j2 --
-- plays/os-outside.yml --
- debug:
-- plays/os-play.yml --
- hosts: all
-- plays/os-vars.yml --
a: 1
-- plays/os-broken.yml --
- a: {{ b }}
-- plays/templates/unit.j2 --
-- plays/templates/other.j2 --
-- shared/near/tasks/main.yml --
-- shared/configured/tasks/main.yaml --
-- vendor/ansible_collections/acme/db/roles/server/tasks/main.yml --
-- vendor/ansible_collections/acme/db/playbooks/up.yml --
-- own/galaxy.yml --
{namespace: our, name: stuff}
-- own/roles/web/tasks/main.yml --
-- far/away/lonely/tasks/main.yml --
-- far/away/lonely/meta/main.yml --
dependencies: {}
-- x/twin/tasks/main.yml --
-- y/twin/tasks/main.yml --
-- ansible-role-self/tasks/main.yml --
`

func searchProject(t *testing.T) *Loader {
	files := source.NewFiles()
	root := files.Real(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(searchTree)), root); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("..", root+"/plays/roles/loop"); err != nil {
		t.Fatal(err)
	}
	return NewLoader(files, root, root)
}

func TestFindRole(t *testing.T) {
	l := searchProject(t)
	for _, c := range []struct{ name, dir, collection, want string }{
		{"near", "plays", "", "plays/roles/near"},
		{"loop/roles/near", "plays", "", "plays/roles/near"},
		{"../../../x/twin", "far/away", "", "x/twin"},
		{"configured", "plays", "", "shared/configured"},
		{"acme.db.server", "plays", "", "vendor/ansible_collections/acme/db/roles/server"},
		{"server", "plays", "acme.db", "vendor/ansible_collections/acme/db/roles/server"},
		{"our.stuff.web", "plays", "", "own/roles/web"},
		{"someone.self", "ansible-role-self/tests", "", "ansible-role-self"},
		{"lonely", "plays", "", "far/away/lonely"},
		{"twin", "plays", "", ""},
		{"templates", "plays", "", ""},
	} {
		got := ""
		if role := l.FindRole(c.name, Search{PlaybookDir: l.Root + "/" + c.dir, Collections: strings.Fields(c.collection)}); role != nil {
			got = strings.TrimPrefix(role.Dir, l.Root+"/")
		}
		if got != c.want {
			t.Errorf("the role %s is at %q, want %q", c.name, got, c.want)
		}
	}
	if problems := l.Files.Problems(); len(problems) > 0 {
		t.Errorf("problems: %v", problems)
	}
}

func TestFindFile(t *testing.T) {
	l := searchProject(t)
	role := l.RoleAt(l.Root + "/plays/roles/near")
	from := Search{PlaybookDir: l.Root + "/plays", Role: role, FileDirs: []string{role.Dir + "/tasks/sub"}}
	for _, c := range [][2]string{
		{l.FindFile("tasks", "one.yml", from), "plays/roles/near/tasks/sub/one.yml"},
		{l.FindFile("tasks", "os-a.yml", from), "plays/roles/near/tasks/os-a.yml"},
		{l.FindFile("templates", "unit.j2", from), "plays/roles/near/templates/unit.j2"},
		{l.FindFile("templates", "other.j2", from), "plays/templates/other.j2"},
		{l.FindFile("tasks", "x/twin/tasks/main.yml", from), "x/twin/tasks/main.yml"},
		{l.FindFile("files", "absent", from), ""},
		{l.RoleFile(role, "tasks", "one"), "plays/roles/near/tasks/one.yml"},
		{l.FindPlaybook("acme.db.up", from.PlaybookDir), "vendor/ansible_collections/acme/db/playbooks/up.yml"},
		{strings.Join(l.GlobFiles("tasks", "os-*.yml", from), " "), "plays/roles/near/tasks/os-a.yml plays/roles/near/tasks/os-b.yml"},
		{strings.Join(l.GlobFiles("tasks", "os-*.yml", Search{PlaybookDir: from.PlaybookDir}), " "), "plays/os-outside.yml"},
		{strings.Join(l.GlobFiles("vars", "os-*.yml", Search{PlaybookDir: from.PlaybookDir}), " "), "plays/os-vars.yml"},
	} {
		if got := strings.ReplaceAll(c[0], l.Root+"/", ""); got != c[1] {
			t.Errorf("found %q, want %q", got, c[1])
		}
	}
}

func TestPlaybook(t *testing.T) {
	l := searchProject(t)
	book, err := l.Playbook("plays/site.yml")
	if err != nil || len(book.Plays) != 1 {
		t.Fatalf("got %v, %v; want the one sound play", book, err)
	}
	if problems := l.Files.Problems(); len(problems) != 1 || problems[0].Pos.Line != 3 {
		t.Errorf("problems: %v; want the play without hosts", problems)
	}
	calls := book.Plays[0].Roles
	for i, a := range calls {
		for j, b := range calls {
			if same := a.Identity == b.Identity; same != (i/2 == j/2) {
				t.Errorf("calls %d and %d are the same: %v", i, j, same)
			}
		}
	}
}
