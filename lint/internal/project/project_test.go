package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

const tree = `
-- site.yml --
- {hosts: all, roles: [web]}
-- old.yml --
- include: site.yml
-- chosen.yml --
- {hosts: all, tasks: [{include_role: {name: "db_{{ engine }}"}}, {include_tasks: gone.yml}]}
-- steps.yml --
- {name: step, command: /bin/true}
-- hosts --
[web]
one
-- group_vars/web --
port: 80
-- host_vars/db.example.com --
port: 81
-- host_vars/README --
One file for each host.
-- host_vars/example.cfg --
[defaults]
-- host_vars/one/key.pub --
ssh-ed25519 AAAA
-- roles/web/README --
- name: Write a task like this one
  template: src=a dest=b
and then run it.
-- checks.yml --
- {name: disk, command: df}
- {name: load, command: uptime, every: 1m}
- {name: mail, command: mailq, every: 5m}
-- smoke/tasks/main.yml --
- {hosts: all, tasks: [{ping: {}}]}
-- schema/defaults/machine.yml --
kind: one
---
kind: two
-- chart/templates/job.yaml --
{{- if .Values.job }}
-- roles/web/tasks/main.yml --
- {name: step, command: /bin/true}
-- roles/web/tasks/templates/pod.yml --
- name: {{ pod }}
-- roles/web/tasks/files/copy.yml --
- {name: step, copy: {src: a, dest: b}}
-- roles/web/files/list.yml --
- {hosts: all}
-- roles/web/meta/main.yml --
dependencies: [base]
-- roles/base/tasks/main.yml --
-- roles/db_one/tasks/main.yml --
-- roles/fetched/tasks/main.yml --
-- roles/fetched/meta/.galaxy_install_info --
`

func discovered(t *testing.T) *Project {
	files := source.NewFiles()
	root := files.Real(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(tree)), root); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("..", root+"/roles/loop"); err != nil {
		t.Fatal(err)
	}
	p := New(playbook.NewLoader(files, root, root), func(string) bool { return false })
	p.Discover(nil)
	return p
}

func TestDiscover(t *testing.T) {
	p := discovered(t)
	got := map[string]Kind{}
	for _, file := range p.Files {
		got[strings.TrimPrefix(file.Path, p.Root+"/")] = file.Kind
		p.Load(file)
	}
	want := map[string]Kind{
		"site.yml": Playbook, "old.yml": Playbook, "chosen.yml": Playbook, "steps.yml": Tasks, "hosts": Inventory,
		"smoke/tasks/main.yml": Playbook, "schema/defaults/machine.yml": Data,
		"group_vars/web": Vars, "host_vars/db.example.com": Vars, "checks.yml": Data, "chart/templates/job.yaml": Data,
		"roles/web/tasks/main.yml": Tasks, "roles/web/tasks/files/copy.yml": Tasks, "roles/web/meta/main.yml": Vars,
		"roles/base/tasks/main.yml": Tasks, "roles/db_one/tasks/main.yml": Tasks,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if problems := p.files.Problems(); len(problems) > 0 {
		t.Errorf("problems: %v", problems)
	}
}

func TestMayReach(t *testing.T) {
	p := discovered(t)
	for target, want := range map[string][]string{
		p.Root + "/roles/base":   {"old.yml", "site.yml"},
		p.Root + "/roles/db_one": {"chosen.yml"},
		"gone.yml":               {"chosen.yml"},
		p.Root + "/steps.yml":    nil,
	} {
		var got []string
		for _, path := range p.Paths(Playbook) {
			if p.MayReach(File{Path: path, Kind: Playbook}, func(path string) bool { return path == target }) {
				got = append(got, filepath.Base(path))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is reached by %v, want %v", target, got, want)
		}
	}
}
