package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// Of returns what a call does, in order. A module that changes only variables
// or the flow of the play has no effect.
func Of(call Call) []Effect {
	_, name := call.Module()
	a := args{call}
	var effects []Effect
	if read := modules[name]; read != nil {
		effects = read(a)
	} else if !onlyVariables(name) {
		effects = guessModule(name, a)
	}
	hasty := call.Keyword("poll") == "0" && !among(call.Keyword("async"), "0") && call.Keyword("async") != ""
	return marked(effects, func(e *Effect) {
		e.Tool = cmp.Or(e.Tool, name)
		if hasty {
			e.Hasty, e.Awaited = true, false
		}
		if e.Composed && e.Service == unnamedProject && a.text("chdir") != "" {
			e.Service = ProjectIn(a.text("chdir"))
		}
		if e.Kind == Use && e.Brings == nil && e.Needs == nil {
			e.Brings, e.Needs = inPostgreSQL(name, a)
		}
		if e.Kind == Write {
			e.readSettings(name, a)
		}
	})
}

// guessModule reads a module that is not in the table by the conventions that
// modules follow in their names and options.
func guessModule(name string, a args) []Effect {
	verb := a.text("action", "state", "command", "mode")
	reads := strings.HasSuffix(name, "_info") || strings.HasSuffix(name, "_facts") || strings.HasSuffix(name, "_ping") || startsWithRead(verb)
	if effects := guessContainer(name, verb, a); effects != nil {
		return effects
	}
	if p := product.OfModule(name); p != nil {
		e := Effect{Kind: Use, Service: p.Name, Remote: true, Awaited: a.yes("wait")}
		if hasAnyWord(name, "status health") && verb == "" {
			reads, e.Awaited = true, e.Awaited || slices.ContainsFunc(a.ArgNames(), func(option string) bool { return hasAnyWord(option, "poll wait") })
		}
		if query := a.text("query"); reads || startsWithRead(query) {
			e.Kind = Probe
		}
		if reloadsSettings(a.text("query")) {
			return []Effect{{Kind: Reload, Service: p.Name, IfRunning: true}}
		}
		if e.Kind == Probe && e.Awaited {
			e.Kind = Wait
		}
		return one(e)
	}
	if reads {
		return one(Effect{Kind: Probe})
	}
	// One that is given a file and a setting edits the file.
	if slices.ContainsFunc(a.ArgNames(), func(option string) bool { return among(option, "value edits") }) {
		if file := a.text("dest", "path", "src", "file"); strings.Contains(file, "/") {
			e := edited(file)
			e.KeepsCopy = a.yes("backup")
			return one(e)
		}
	}
	if dest := a.text("dest"); strings.Contains(dest, "/") {
		e := onFile(Write, dest)
		e.KeepsCopy = a.yes("backup")
		return one(e)
	}
	return one(Effect{Kind: Opaque, words: []string{name, a.text("name", "service"), a.text("command", "cmd")}})
}

// onlyVariables reports whether a module leaves the host alone.
func onlyVariables(name string) bool {
	switch name {
	case "debug", "set_fact", "set_stats", "include_vars", "add_host", "group_by", "meta", "setup", "gather_facts", "ping",
		"include", "include_tasks", "import_tasks", "include_role", "import_role", "import_playbook",
		"getent", "package_facts", "service_facts", "mount_facts", "tempfile":
		return true
	}
	return false
}

// Reporting is how a module sets `changed`.
type Reporting int

// The ways of reporting.
const (
	MayChange Reporting = iota
	NeverChanged
	AlwaysChanged
)

// Reports tells how a call sets `changed`, before any changed_when.
func Reports(call Call) Reporting {
	a := args{call}
	switch _, name := call.Module(); name {
	case "command", "shell", "raw", "script", "expect":
		if a.value("creates", "removes") == nil {
			return AlwaysChanged
		}
	case "service", "systemd", "systemd_service", "sysvinit", "supervisorctl":
		if state := a.text("state"); state == "restarted" || state == "reloaded" {
			return AlwaysChanged
		}
		if a.value("name", "service", "unit", "state") == nil {
			return NeverChanged // a daemon-reload alone
		}
	case "reboot", "tempfile":
		return AlwaysChanged
	case "file":
		if a.text("state") == "touch" && a.value("modification_time") == nil {
			return AlwaysChanged
		}
	case "add_host", "group_by":
	case "stat", "slurp", "find", "assert", "fail", "wait_for", "wait_for_connection", "pause", "hold_info", "validate_argument_spec":
		return NeverChanged
	default:
		if onlyVariables(name) || strings.HasSuffix(name, "_info") {
			return NeverChanged
		}
	}
	return MayChange
}

// SetsFacts reports whether a module may define variables of its own, besides
// what it registers. A module that is not known may.
func SetsFacts(_, name string) bool {
	switch name {
	case "setup", "gather_facts", "getent", "hostname":
		return true
	}
	return strings.HasSuffix(name, "_facts") || modules[name] == nil && !onlyVariables(name)
}

// IsCommand reports whether a module runs a command line or a script.
func IsCommand(module string) bool { return among(module, "command shell raw script expect") }
