package check

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/atomicfile"
	"github.com/interlock/interlock/lint/internal/config"
	"github.com/interlock/interlock/lint/internal/entity"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// Init writes a first configuration for the project around a folder, and returns its path.
func Init(files *source.Files, workDir string) (string, error) {
	root := project.Root(files, workDir, workDir)
	path := filepath.Join(root, project.ConfigName)
	if files.Exists(path) {
		return "", fmt.Errorf("%s exists already; edit it, or delete it to start again", path)
	}
	s, err := open(files, root, Options{WorkDir: workDir})
	if err != nil {
		return "", err
	}
	s.discover(nil)
	if !holdsAnsible(s.project.Files) {
		return "", s.nothingIn(root)
	}
	if err := atomicfile.Write(path, []byte(s.draft().String())); err != nil {
		return "", fmt.Errorf("writing %s: %w", path, err)
	}
	return path, nil
}

func (s *session) draft() config.Draft {
	draft := config.Draft{Pairs: map[string][]string{}}
	var playbooks []project.File
	for _, file := range s.project.Files {
		if folder := testFolder(s.relative(file.Path)); folder != "" {
			if file.Kind != project.Data && !slices.Contains(draft.Exclude, folder) {
				draft.Exclude = append(draft.Exclude, folder)
			}
		} else if file.Kind == project.Playbook {
			playbooks = append(playbooks, file)
		}
	}
	imported := s.usedBy(playbooks)
	plays := map[string][]*simulate.Play{}
	for _, file := range playbooks {
		if !imported[file.Path] {
			plays[s.relative(file.Path)] = s.facts.Walk(file.Path).Plays
			draft.Playbooks = append(draft.Playbooks, s.relative(file.Path))
		}
	}
	for i, sources := range s.found {
		name := s.relative(sources[0])
		if inv := s.facts.Inventories[i]; testFolder(name) == "" && len(inv.Hosts) > 0 {
			draft.Inventories = append(draft.Inventories, name)
			isSample := inv.Template || sampleInventory.MatchString(name)
			draft.InventoryIsSample = draft.InventoryIsSample || isSample
			for playbook := range plays {
				if !isSample && hasHostsFor(inv, plays[playbook]) {
					draft.Pairs[playbook] = append(draft.Pairs[playbook], name)
				}
			}
		}
	}
	return draft
}

// hasHostsFor reports whether some plays name groups, and an inventory has hosts in one that each of them names.
func hasHostsFor(inv *inventory.Inventory, plays []*simulate.Play) (has bool) {
	for _, play := range plays {
		groups := slices.DeleteFunc(entity.PlayGroups(play), func(group string) bool { return group == "all" || group == "localhost" })
		if len(groups) == 0 {
			continue
		}
		has = slices.ContainsFunc(groups, func(group string) bool { return !inv.MemberSet(group).Empty() || inv.Host(group) != nil })
		if !has {
			return false
		}
	}
	return has
}

// testFolder returns a pattern for the folder of tests that a path lies in, or "".
func testFolder(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts[:len(parts)-1] {
		switch isTests := part == "test" || part == "tests" || part == "molecule"; {
		case !isTests || i > 0 && strings.HasPrefix(parts[i-1], "inventor"): // an environment called "test"
		case i == 0:
			return part
		case part == "molecule":
			return "**/molecule"
		case parts[i-1] != "roles":
			return strings.Join(parts[:i+1], "/")
		}
	}
	return ""
}

// sampleInventory has other words than a sample playbook: an inventory called "test" is a real environment.
// "local" has to stand alone: local-dc is a site.
var sampleInventory = regexp.MustCompile(`sample|example|template|(^|[/._-])local(host)?($|[/.])`)
