package effect

import "strings"

// Of returns what a call does, in order. A module that changes only variables
// or the flow of the play has no effect.
func Of(call Call) []Effect {
	_, name := call.Module()
	effects := ofModule(name, args{call})
	for i := range effects {
		if effects[i].Tool == "" {
			effects[i].Tool = name
		}
	}
	return effects
}

// ofModule is the table of modules. They go by their short names, since most
// have moved between collections.
func ofModule(name string, a args) []Effect {
	switch name {
	case "command", "shell", "raw", "expect":
		return commandModule(a)
	case "script":
		return scriptModule(a)

	case "service", "systemd", "systemd_service", "sysvinit", "supervisorctl", "runit", "svc", "monit", "openwrt_init", "launchd", "win_service":
		return serviceModule(a)
	case "reboot", "win_reboot":
		return one(Effect{Kind: Reboot, Awaited: true})
	case "shutdown":
		return one(Effect{Kind: Reboot})

	case "template", "win_template":
		return copyModule(a, "templates")
	case "copy", "win_copy":
		return copyModule(a, "files")
	case "lineinfile", "blockinfile", "replace", "ini_file", "xml", "patch", "htpasswd", "win_lineinfile":
		return editModule(a)
	case "file", "win_file":
		return fileModule(a)
	case "get_url", "assemble", "maven_artifact", "win_get_url":
		return downloadModule(a)
	case "unarchive", "synchronize", "git", "subversion", "hg":
		return treeModule(a)
	case "archive":
		return archiveModule(a)
	case "stat", "slurp", "find", "fetch", "win_stat":
		return one(Effect{Kind: Probe, Path: a.path("path", "src", "paths")})

	case "service_masked":
		return serviceMasked(a)
	case "kube_manifest_gate":
		return manifestGate(a)
	case "etcd_migrate":
		return etcdMigrate(a)
	case "step_barrier":
		return stepBarrier(a)
	case "hold_info":
		return one(Effect{Kind: Probe})

	case "assert", "fail", "validate_argument_spec":
		return one(Effect{Kind: Assert})
	}
	if onlyVariables(name) {
		return nil
	}
	return one(Effect{Kind: Opaque, words: []string{name}})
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
	case "reboot", "tempfile":
		return AlwaysChanged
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
	if strings.HasSuffix(name, "_facts") {
		return true
	}
	effects := ofModule(name, args{noArgs{}})
	return len(effects) == 1 && effects[0].Kind == Opaque && len(effects[0].words) > 0
}

// noArgs is a call with no arguments, to ask the table whether it knows a module.
type noArgs struct{}

func (noArgs) Module() (string, string)              { return "", "" }
func (noArgs) Arg(string) any                        { return nil }
func (noArgs) ArgNames() []string                    { return nil }
func (noArgs) Content(string, string) (string, bool) { return "", false }
