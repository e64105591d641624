package main

import (
	"bufio"
	_ "embed" // for the role
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed testdata/role.txtar
var role string

// rolesPerPlaybook is how many roles each generated playbook applies.
const rolesPerPlaybook = 5

// writeProject writes copies of a role under different names, playbooks that
// each apply a few of them, and a site.yml that imports them all.
func writeProject(dir string, roles int) error {
	project := &txtar.Archive{}
	add := func(name, text string) {
		project.Files = append(project.Files, txtar.File{Name: name, Data: []byte(text)})
	}
	var site strings.Builder
	for first := 0; first < roles; first += rolesPerPlaybook {
		var names []string
		for i := first; i < min(first+rolesPerPlaybook, roles); i++ {
			names = append(names, fmt.Sprint("app", i))
		}
		for _, name := range names {
			if err := txtar.Write(txtar.Parse([]byte(strings.ReplaceAll(role, "APP", name))), dir); err != nil {
				return err
			}
		}
		playbook := fmt.Sprintf("deploy%d.yml", first/rolesPerPlaybook)
		add(playbook, fmt.Sprintf("- name: Deploy to the masters\n  hosts: masters\n  serial: 1\n  roles: [%s]\n\n"+
			"- name: Deploy to the nodes\n  hosts: nodes\n  serial: 20%%\n  roles: [%s]\n", names[0], strings.Join(names[1:], ", ")))
		fmt.Fprintf(&site, "- import_playbook: %s\n", playbook)
	}
	add("site.yml", site.String())
	add(".interlock.yml", "version: 1\n")
	return txtar.Write(project, dir)
}

// writeInventory writes hosts that each have their own address. A group given
// as name=N holds the first N of them, and any other holds them all.
func writeInventory(dir, groups string, hosts int) (string, error) {
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("hosts%d.ini", hosts)))
	if err != nil {
		return "", err
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range hosts {
		fmt.Fprintf(out, "host%05[1]d ansible_host=%[2]s ip=%[2]s\n", i, fmt.Sprintf("10.%d.%d.%d", i/62500, i/250%250, i%250+1))
	}
	for group := range strings.SplitSeq(groups, ",") {
		name, size, sized := strings.Cut(group, "=")
		members := hosts
		if sized {
			if members, err = strconv.Atoi(size); err != nil {
				return "", fmt.Errorf("the size of the group %s: %w", name, err)
			}
		}
		fmt.Fprintf(out, "\n[%s]\n", name)
		for i := range min(members, hosts) {
			fmt.Fprintf(out, "host%05d\n", i)
		}
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}
