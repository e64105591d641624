// Package playbook finds and loads plays, roles, tasks and handlers, each file
// once. It knows Ansible's syntax and search paths, and evaluates nothing:
// whatever may hold a template stays a [source.Node].
//
// What it returns is shared between goroutines and never changed.
package playbook

import "github.com/interlock/interlock/lint/internal/source"

// Playbook is one playbook file.
type Playbook struct {
	Path string
	// Dir is the folder by which the file was reached, the base of its relative paths.
	Dir   string
	Plays []*Play
}

// Keywords are the settings that plays, roles, blocks and tasks share, and
// that each passes on to what it contains. An absent one is nil.
type Keywords struct {
	When []*source.Node
	// Tags are split at commas.
	Tags           []*source.Node
	Vars           source.Vars
	Notify         []*source.Node
	Collections    []string
	ModuleDefaults *source.Node
	DelegateTo     *source.Node
	DelegateFacts  *source.Node
	RunOnce        *source.Node
	Throttle       *source.Node
	IgnoreErrors   *source.Node
	AnyErrorsFatal *source.Node
	NoLog          *source.Node
	CheckMode      *source.Node
	Connection     *source.Node
	BecomeUser     *source.Node
}

// Play is an entry of a playbook: a play, or the import of another playbook.
type Play struct {
	Pos  source.Pos
	Name *source.Node
	Keywords
	// Import is the file named by import_playbook or the old include. Of an
	// import, only Keywords (When, Tags and Vars) are set besides.
	Import *source.Node

	Hosts             *source.Node
	Serial            *source.Node
	Strategy          *source.Node
	Order             *source.Node
	MaxFailPercentage *source.Node
	ForceHandlers     *source.Node
	GatherFacts       *source.Node
	// VarsFiles are names, or lists of which the first that exists is read.
	VarsFiles []*source.Node
	// Prompts are the variables of vars_prompt, with their defaults or nil.
	Prompts                              source.Vars
	Roles                                []*RoleCall
	PreTasks, Tasks, PostTasks, Handlers []*Task
}

// RoleCall is an entry of a play's roles or of a role's dependencies.
type RoleCall struct {
	Pos  source.Pos
	Name *source.Node
	Keywords
	// Params are the entry's keys that are not keywords.
	Params source.Vars
	// Identity is equal for two calls of one role exactly when Ansible takes
	// them for the same, and so runs only the first.
	Identity string
}

// Role is a role's folder. Its task, handler and variable files are loaded on demand.
type Role struct {
	// Name is the folder's name.
	Name string
	Dir  string
	// Collection is "namespace.name" for a role in a collection.
	Collection      string
	Collections     []string
	Dependencies    []*RoleCall
	AllowDuplicates bool
}

// Task is a task, a handler or a block.
type Task struct {
	Pos  source.Pos
	Name *source.Node
	Keywords

	// IsBlock says that Block, Rescue and Always are set instead of a module.
	IsBlock               bool
	Block, Rescue, Always []*Task
	// Unreadable marks the empty block that stands for a task which could not be read.
	Unreadable bool

	// Module is the last part of the module's name, and Collection what stood
	// before it: "" for a short name, ansible.builtin and ansible.legacy.
	// With `action:` Module may be a template.
	Module, Collection string
	// Args are the options, however they were written: as a map, as k=v, under
	// `args:` or in `action:`. Free text, such as a command, the file of an
	// include or the action of meta, is under [FreeForm].
	Args source.Vars
	// ArgsTemplate gives more options, of lower precedence, once rendered:
	// `args: "{{ options }}"` or `copy: "{{ options }}"`.
	ArgsTemplate *source.Node
	// Apply is the `apply` option of include_tasks and include_role.
	Apply *Keywords
	// Identity is equal for two includes of a role that pass the same variables.
	Identity string

	Loop        *Loop
	Register    string
	Listen      []*source.Node
	ChangedWhen []*source.Node
	FailedWhen  []*source.Node
	Until       []*source.Node
	Retries     *source.Node
	Async, Poll *source.Node
	// Static is the `static` keyword of the old include.
	Static *source.Node
}

// FreeForm is the key in [Task.Args] of an argument that has no name.
const FreeForm = "_raw_params"

// Loop is a task's `loop` or `with_*`.
type Loop struct {
	// Lookup is what follows "with_", and "" for `loop`.
	Lookup string
	Over   *source.Node
	// Var is "item" unless loop_control names another. IndexVar may be "".
	Var, IndexVar string
	BreakWhen     []*source.Node
}
