package simulate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// omitted is the value of `omit`.
const omitted = "__omit_place_holder__"

// builtin returns the variables that Ansible itself provides.
func (e *env) builtin(name string) (jinja.Value, bool) {
	switch role := e.scope.role; name {
	case "inventory_hostname", "inventory_hostname_short", "group_names":
		return e.hosts.perHost(name), true
	case "groups":
		return e.hosts.groups(), true
	case "hostvars":
		return hostVars{e}, true
	case "vars":
		return prefixed{e, "vars", ""}, true
	case "ansible_facts":
		return prefixed{e, "ansible_facts", "ansible_"}, true
	case "omit":
		return omitted, true
	case "ansible_check_mode":
		return e.w.Check, true
	case "ansible_run_tags":
		return e.w.givenTags(name, e.w.Tags, "all"), true
	case "ansible_skip_tags":
		return e.w.givenTags(name, e.w.SkipTags), true
	case "playbook_dir":
		return e.w.loader.Files.Real(e.scope.play.dir), true
	case "ansible_play_hosts", "ansible_play_hosts_all", "ansible_play_batch", "play_hosts":
		return e.playHostList(name), true
	case "role_path", "role_name", "ansible_role_name":
		if role != nil && name == "role_path" {
			return role.Dir, true
		} else if role != nil {
			return role.Name, true
		}
	case "ansible_parent_role_names", "ansible_parent_role_paths":
		var parents jinja.List
		for ; role != nil && role.Parent != nil; role = role.Parent {
			if name == "ansible_parent_role_names" {
				parents = append(parents, role.Parent.Name)
			} else {
				parents = append(parents, role.Parent.Dir)
			}
		}
		return parents, parents != nil
	case "role_names", "ansible_play_role_names", "ansible_role_names":
		if play := e.scope.play; play.named != nil && !e.w.Standalone && !play.includesRole && !play.Incomplete {
			return namesOf(play.named, name == "ansible_role_names")
		}
	case "inventory_dir":
		if inv := e.hosts.inventory; inv != nil && len(inv.Sources) == 1 && e.w.loader.Files.IsFile(inv.Sources[0]) {
			return filepath.Dir(e.w.loader.Files.Real(inv.Sources[0])), true
		}
	}
	return nil, false
}

// namesOf lists some roles. It reports false if one is missing, or is known by its collection or a path.
func namesOf(roles []*loadedRole, withDependencies bool) (names jinja.List, known bool) {
	names = jinja.List{}
	for queue := slices.Clone(roles); len(queue) > 0; queue = queue[1:] {
		role := queue[0]
		if role.RoleUse == nil || role.Collection != "" || role.listedAs != role.Name {
			return nil, false
		}
		if !withDependencies || !slices.Contains(names, jinja.Value(role.Name)) {
			names = append(names, role.Name)
		}
		if withDependencies {
			queue = append(queue, role.dependencies...)
		}
	}
	return names, true
}

// playMembers is the origin of a symbol for the hosts of a play.
type playMembers struct{ hosts *logic.Cond }

func (e *env) playHostList(name string) jinja.Value {
	play := e.scope.play
	if play.Batches == nil || name != "ansible_play_hosts_all" && !e.w.doubt.Empty() {
		return jinja.NewVariable(jinja.Variable{Name: versioned(name, play.Index+1), Defined: true, Origin: playMembers{play.Hosts}})
	}
	active := play.active.PossibleHosts()
	names := func(batches [][]*inventory.Host) (list jinja.List) {
		for _, batch := range batches {
			for _, host := range batch {
				if active.Has(host.Index) || name == "ansible_play_hosts_all" {
					list = append(list, host.Name)
				}
			}
		}
		return list
	}
	if strings.HasPrefix(name, "ansible_play_hosts") {
		return names([][]*inventory.Host{play.listed})
	}
	if len(play.Batches) == 1 {
		return names(play.Batches)
	}
	if len(play.Batches) > 2*maxAlternatives {
		return e.w.symbol(jinja.Variable{Name: versioned(name, play.Index+1), Defined: true})
	}
	cases := make([]jinja.Case, len(play.Batches))
	for i, batch := range play.Batches {
		cases[i] = jinja.Case{When: logic.In(inventory.SetOf(batch)), Value: names(play.Batches[i : i+1])}
	}
	return jinja.Choose(cases...)
}

// prefixed shows variables as the entries of a mapping.
type prefixed struct {
	variables   jinja.Env
	key, prefix string
}

func (p prefixed) Key() string { return p.key }

func (p prefixed) Attr(name string) jinja.Value {
	return p.variables.Lookup(p.prefix + strings.TrimPrefix(name, p.prefix))
}

// hostVars is the variable hostvars.
type hostVars struct{ e *env }

func (hostVars) Key() string { return "hostvars" }

func (h hostVars) Attr(name string) jinja.Value { return h.Index(name) }

func (h hostVars) Index(host jinja.Value) jinja.Value { return varsOfHost{h.e, host} }

// varsOfHost is one entry of hostvars.
type varsOfHost struct {
	e    *env
	host jinja.Value
}

func (v varsOfHost) Key() string {
	if symbol, ok := v.host.(*jinja.Symbol); ok {
		return "hostvars[" + symbol.Key() + "]"
	}
	return "hostvars['" + jinja.Show(v.host) + "']"
}

func (v varsOfHost) Attr(name string) jinja.Value {
	other := *v.e
	other.ofOtherHost, other.values, other.known, other.lacked = true, nil, nil, nil
	if name == "inventory_hostname" {
		return v.host
	}
	if isThisHost(v.host) && !v.e.ofOtherHost {
		return other.Lookup(name)
	}
	// Any condition in the value would be about the other host, so only a plain value can be used.
	unknown := jinja.Variable{Name: v.Key() + "." + name}
	if target := v.e.membership(v.host); target != nil && !v.e.ofOtherHost && target != logic.False {
		other.context = target
		value := other.byHost(other.Lookup(name))
		if cases := possibleCases(value, target); len(cases) == 1 && cases[0].When == logic.True && jinja.Known(cases[0].Value) && len(v.e.scope.play.Batches) <= 1 {
			return cases[0].Value
		} else if _, missing := value.(jinja.Undefined); !missing {
			unknown.Guess = func() jinja.Value {
				if guess := other.likeliest(value); jinja.Known(guess) {
					return guess
				}
				return v.e.w.runtimeValue(unknown.Name)
			}
		}
	}
	return jinja.NewVariable(unknown)
}

// Call implements [jinja.Env] for the lookups that read the project.
func (e *env) Call(plugin string, args []jinja.Value, options *jinja.Dict) (jinja.Value, bool) {
	switch plugin {
	case "vars":
		if len(args) == 1 && (options == nil || options.Len() == 0) {
			if name, ok := args[0].(string); ok {
				return jinja.List{e.Lookup(name)}, true
			}
		}
	case "first_found":
		return e.firstFound(args, options)
	case "fileglob":
		return e.fileGlob(args)
	case "env":
		if len(args) == 1 {
			return e.environmentVariable(args[0])
		}
	case "inventory_hostnames":
		if len(args) == 1 {
			target := e.matchPattern(e.show(args[0]))
			if e.hosts.inventory != nil && target.exact {
				return hostNames(target.order), true
			}
			return jinja.NewVariable(jinja.Variable{Name: "hosts(" + target.label + ")", Defined: true, Origin: playMembers{target.cond}}), true
		}
	}
	return nil, false
}
