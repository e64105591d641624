package simulate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// Options are what the command line of ansible-playbook would give.
type Options struct {
	// Inventory may be nil; groups are then symbols.
	Inventory      *inventory.Inventory
	Extra          source.Vars
	Limit          string
	Tags, SkipTags []string
	Check          bool
	// GroupVarsDirs hold a group_vars folder besides the playbook's. Without
	// an inventory their values are assumed.
	GroupVarsDirs []string
	// PastSafetyCatches walks on where the playbook's own variables make it stop
	// every host: such a playbook is meant to be run with -e.
	PastSafetyCatches bool
}

// walker holds the state of one run.
type walker struct {
	*Timeline
	loader    *playbook.Loader
	options   Options
	topDir    string
	behaviour playbook.Behaviour

	hosts *hostView
	facts facts
	play  *playState
	// failed holds for the hosts that have dropped out of the run.
	failed *logic.Cond
	// doubt holds the hosts that may have.
	doubt logic.HostSet

	// inspection is set while an expression is evaluated for what it reads.
	inspection *inspection

	symbols       map[symbolKey]*jinja.Symbol
	abbreviations map[uint64]*logic.Cond
	recent        logic.Recent
	conditions    verdicts
	flags         verdicts
	inspected     map[inheritedCondition]bool
	spareUses     []Use // room in which a step's uses are gathered
	masked        map[*source.Node]*source.Node
	looseVars     map[string]map[string]source.Vars
	unresolved    map[Unresolved]bool
	tooCostly     map[string]bool
	unknowns      int
	visits        int
	refused       bool
	stopped       bool
}

// Playbook walks a playbook.
func Playbook(loader *playbook.Loader, path string, options Options) *Timeline {
	w := newWalker(loader, path, filepath.Dir(path), options)
	w.playbook(path, imported{})
	return w.finish()
}

// Role walks a role that no playbook reaches.
func Role(loader *playbook.Loader, dir string, options Options) *Timeline {
	name := source.NewScalar(dir, source.Pos{Path: dir})
	return standalone(loader, dir, playbookDirOf(dir), options, &playbook.Play{
		Roles: []*playbook.RoleCall{{Pos: name.Pos, Name: name}},
	})
}

// TaskFile walks a list of tasks that no playbook reaches. If it lies among the
// tasks of a role, whose folder is given, it runs as a part of that role.
func TaskFile(loader *playbook.Loader, path, role string, options Options) *Timeline {
	if name, ok := strings.CutPrefix(path, role+"/tasks/"); ok && role != "" {
		at := source.Start(path)
		return standalone(loader, path, playbookDirOf(role), options, &playbook.Play{Tasks: []*playbook.Task{{
			Pos: at, Module: "import_role",
			Args: source.Vars{"name": source.NewScalar(role, at), "tasks_from": source.NewScalar(name, at)},
		}}})
	}
	tasks, _ := loader.Tasks(path) // the loader records the problem
	return standalone(loader, path, filepath.Dir(path), options, &playbook.Play{Tasks: tasks})
}

// playbookDirOf returns where a playbook that used a role would lie.
func playbookDirOf(role string) string {
	dir := filepath.Dir(role)
	if filepath.Base(dir) == "roles" {
		return filepath.Dir(dir)
	}
	return dir
}

func standalone(loader *playbook.Loader, path, dir string, options Options, play *playbook.Play) *Timeline {
	// Nothing says which of the inventory's hosts would run it.
	options.Inventory, options.Limit = nil, ""
	w := newWalker(loader, path, dir, options)
	w.Standalone = true
	w.reached(path)
	play.Pos = source.Pos{Path: w.Path, Line: 1, Column: 1}
	play.Hosts = source.NewScalar("all", play.Pos)
	w.runPlay(play, dir, imported{})
	return w.finish()
}

func newWalker(loader *playbook.Loader, path, dir string, options Options) *walker {
	w := &walker{
		Timeline:      &Timeline{Path: loader.Files.Real(path), Files: map[string]bool{}, Created: map[string]*logic.Cond{}},
		loader:        loader,
		options:       options,
		topDir:        dir,
		facts:         newFacts(),
		failed:        logic.False,
		symbols:       map[symbolKey]*jinja.Symbol{},
		conditions:    verdicts{},
		flags:         verdicts{},
		inspected:     map[inheritedCondition]bool{},
		abbreviations: map[uint64]*logic.Cond{},
		masked:        map[*source.Node]*source.Node{},
		looseVars:     map[string]map[string]source.Vars{},
		tooCostly:     map[string]bool{},
		unresolved:    map[Unresolved]bool{},
	}
	w.behaviour = loader.BehaviourFor(loader.Files.Real(dir))
	// The command line adds to the tags of ansible.cfg.
	w.Tags, w.SkipTags, w.Check = extend(w.behaviour.Tags, options.Tags), extend(w.behaviour.SkipTags, options.SkipTags), options.Check
	w.hosts = w.firstHostView()
	return w
}

func (w *walker) finish() *Timeline {
	w.Inventory = w.hosts.inventory
	if w.refused {
		// The start of a run would give false findings, and be slow to check.
		return &Timeline{Path: w.Path, Standalone: w.Standalone, Inventory: w.Inventory, Files: w.Files, Created: w.Created}
	}
	w.findHidden()
	return w.Timeline
}

func (w *walker) reached(path string) { w.Files[w.loader.Files.Real(path)] = true }

// symbolDigest tells symbols apart, and means nothing to a reader.
var symbolDigest = regexp.MustCompile(`#\w+\}\}`)

func (w *walker) cannotResolve(pos source.Pos, what, reason string) {
	what = symbolDigest.ReplaceAllString(what, "}}")
	if entry := (Unresolved{pos, what, reason}); !w.unresolved[entry] {
		w.unresolved[entry] = true
		w.Unresolved = append(w.Unresolved, entry)
	}
}

// imported is what the import_playbook entries above a play pass on to it.
type imported struct {
	entries []*playbook.Play
	files   []string
}

func (w *walker) playbook(path string, above imported) {
	w.reached(path)
	book, err := w.loader.Playbook(path)
	if err != nil || book == nil {
		return // the loader records the problem
	}
	above.files = append(slices.Clip(above.files), w.loader.Files.Real(path))
	for _, play := range book.Plays {
		switch {
		case !w.spendOnLoad(play.Pos):
			return
		case play.Import != nil:
			w.importPlaybook(play, book.Dir, above)
		default:
			w.runPlay(play, book.Dir, above)
		}
	}
}

func (w *walker) importPlaybook(entry *playbook.Play, dir string, above imported) {
	above.entries = append(slices.Clip(above.entries), entry)
	e := w.newEnv(w.playScope(&playbook.Play{}, dir, above), nil)
	name := e.text(entry.Import)
	path := w.loader.FindPlaybook(name, dir)
	switch {
	case path == "":
		w.cannotResolve(entry.Pos, "playbook "+name, whyMissing(name))
	case slices.Contains(above.files, w.loader.Files.Real(path)):
		w.loader.Files.Report(&source.Problem{Pos: entry.Pos, Message: "playbook " + name + " imports itself, so Ansible cannot load it"})
	case len(above.files) > MaxIncludeDepth:
		w.refuseDepth(entry.Pos)
	default:
		w.playbook(path, above)
	}
}

func whyMissing(name string) string {
	if jinja.IsTemplate(name) {
		return "its name depends on a value that only a run knows"
	}
	return "it is not in the project or on a search path"
}
