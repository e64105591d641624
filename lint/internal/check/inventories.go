package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/parallel"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/project"
	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

func (s *session) inventory(sources []string) *inventory.Inventory {
	load, _ := s.inventories.LoadOrStore(strings.Join(sources, "\x00"), sync.OnceValue(func() *inventory.Inventory {
		return inventory.Load(s.files, sources)
	}))
	return load.(func() *inventory.Inventory)()
}

// findInventories loads the project's inventories on the side, so that their
// faults are reported only by a run that checks or uses them.
func (s *session) findInventories() {
	type loaded struct {
		sources   []string
		inventory *inventory.Inventory
	}
	all := parallel.Map(s.project.Paths(project.Inventory), func(path string) loaded {
		sources, inv := s.loadAside(path)
		return loaded{sources, inv}
	})
	isPart := func(found loaded) bool { // of a folder that another of its files showed to be one inventory
		isItsFolder := func(other loaded) bool { return other.sources[0] == filepath.Dir(found.sources[0]) }
		return len(found.sources) == 1 && slices.ContainsFunc(all, isItsFolder)
	}
	for _, found := range all {
		if !containsSources(s.found, found.sources) && !isPart(found) {
			s.found = append(s.found, found.sources)
			s.facts.Inventories = append(s.facts.Inventories, found.inventory)
		}
	}
}

// loadAside loads the inventory that a file is, or is a part of: a folder
// that is given as one, or without whose other files it makes no sense.
func (s *session) loadAside(path string) ([]string, *inventory.Inventory) {
	if s.includes(s.options.Inventory, path) { // every run uses that one
		return s.options.Inventory, s.inventory(s.options.Inventory)
	}
	aside := s.files.Aside()
	given := [][]string{DefaultInventory(s.loader, filepath.Dir(path))}
	for _, entry := range s.config.Playbooks {
		given = append(given, entry.Inventories...)
	}
	for _, sources := range given {
		if s.includes(sources, path) {
			return sources, inventory.Load(aside, sources)
		}
	}
	alone := inventory.Load(aside, []string{path})
	if len(aside.Problems()) > 0 {
		aside, folder := s.files.Aside(), []string{filepath.Dir(path)}
		whole := inventory.Load(aside, folder)
		makesSense := len(aside.Problems()) == 0 && len(whole.Hosts) > 0
		if makesSense && folder[0] != s.project.Root && !s.hasRivals(whole.Paths) {
			return folder, whole
		}
	}
	return []string{path}, alone
}

// hasRivals reports whether two files list hosts under the same group, and so
// are alternatives rather than parts of one inventory.
func (s *session) hasRivals(paths []string) bool {
	aside, listed := s.files.Aside(), map[string]bool{}
	for _, path := range paths {
		inv := inventory.Load(aside, []string{path})
		for _, name := range inv.GroupNames() {
			if len(inv.Group(name).Hosts) == 0 || name == inventory.All || name == inventory.Ungrouped {
				continue
			}
			if listed[name] {
				return true
			}
			listed[name] = true
		}
	}
	return false
}

// includes reports whether a file, or a folder of variables, is a part of an inventory.
func (s *session) includes(sources []string, path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(sources, func(from string) bool {
		return project.Within(path, s.files.Real(from)) ||
			(name == "group_vars" || name == "host_vars") && filepath.Dir(path) == filepath.Dir(from)
	})
}

func containsSources(all [][]string, sources []string) bool {
	return slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, sources) })
}

// checkInventories runs the inventory rules on those that were asked for or walked with.
func (s *session) checkInventories(want *targets, o *outcome) {
	type job struct {
		sources     []string
		playbookDir string
	}
	var jobs []job
	var seen [][]string
	add := func(sources []string, dir string) {
		if sources != nil && !containsSources(seen, sources) {
			seen, jobs = append(seen, sources), append(jobs, job{sources, dir})
		}
	}
	for _, walk := range o.walks {
		if dir := filepath.Dir(walk.Path); s.hasVars(dir) {
			add(walk.Inventory, dir)
		}
	}
	for _, walk := range o.walks {
		add(walk.Inventory, "")
	}
	add(s.options.Inventory, "")
	for _, sources := range s.found {
		if dir := s.varsAbove(sources[0]); want.touchInventory(s, sources) || want.owners[dir+"/group_vars"] {
			add(sources, dir)
		}
	}
	for _, file := range want.files {
		includesIt := func(sources []string) bool { return s.includes(sources, s.files.Real(file.Path)) }
		if file.Kind == project.Inventory && !slices.ContainsFunc(seen, includesIt) {
			add([]string{file.Path}, s.varsAbove(file.Path))
		}
	}
	o.inventories = len(jobs)
	for _, j := range jobs {
		for _, skipped := range s.inventory(j.sources).Skipped {
			o.unresolved = append(o.unresolved, simulate.Unresolved{Pos: skipped.Pos, What: "inventory", Reason: skipped.Message})
		}
	}
	for _, findings := range parallel.Map(jobs, func(j job) []rules.Finding {
		defer s.survive(j.sources[0])
		inv := s.inventory(j.sources)
		if j.playbookDir != "" {
			inv = inv.ForPlaybook(j.playbookDir)
		}
		return rules.CheckInventory(inv, &s.facts)
	}) {
		o.findings = append(o.findings, findings...)
	}
}

func (s *session) hasVars(dir string) bool {
	return s.files.IsDir(dir+"/group_vars") || s.files.IsDir(dir+"/host_vars")
}

// varsAbove returns the nearest folder above an inventory's with variables of
// its own, where the playbooks that use it will be; or "".
func (s *session) varsAbove(path string) string {
	for dir := filepath.Dir(path); dir != s.project.Root && project.Within(dir, s.project.Root); {
		if dir = filepath.Dir(dir); s.hasVars(dir) {
			return dir
		}
	}
	return ""
}

// InventorySources makes the values of -i absolute, and refuses one that is
// neither a path nor a list of hosts.
func InventorySources(files *source.Files, workDir string, given []string) ([]string, error) {
	var sources []string
	for _, name := range given {
		switch path := locate(files, workDir, name); {
		case name != "" && files.Exists(path):
			sources = append(sources, path)
		case strings.Contains(name, ","):
			sources = append(sources, name)
		default:
			return nil, fmt.Errorf("-i %w", missing(files, name, path))
		}
	}
	return sources, nil
}

// inventoriesFor returns the sources of each inventory that a playbook is run
// with: those of -i, of .interlock.yml or of ansible.cfg. A nil one is none.
func (s *session) inventoriesFor(path string) [][]string {
	if s.options.Inventory != nil {
		return [][]string{s.options.Inventory}
	}
	if paired := s.config.For(path).Inventories; len(paired) > 0 {
		return paired
	} else if paired != nil {
		return [][]string{nil}
	}
	return [][]string{DefaultInventory(s.loader, filepath.Dir(path))}
}

// DefaultInventory returns the sources that ansible.cfg gives to the playbooks
// of a folder, as far as they exist.
func DefaultInventory(loader *playbook.Loader, dir string) []string {
	for _, settings := range loader.SettingsFor(dir) {
		if settings.Inventory != nil {
			var sources []string
			for _, path := range settings.Inventory {
				if loader.Files.Exists(path) {
					sources = append(sources, path)
				}
			}
			return sources
		}
	}
	return nil
}
