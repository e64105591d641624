package playbook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// IsImport reports whether a key of a playbook's entry names another playbook.
// The old `include` also includes tasks, so it proves nothing about its file.
func IsImport(key string) bool {
	collection, name := splitModule(key)
	return collection == "" && (name == "import_playbook" || name == "include")
}

func (l *Loader) play(node *source.Node) (*Play, error) {
	if node.Kind != source.Map {
		return nil, errors.New("a play must be a map")
	}
	play := &Play{Pos: node.Pos}
	var imported *source.Node
	for _, field := range node.Fields {
		value := present(field.Value)
		switch field.Name {
		case "name":
			play.Name = value
		case "hosts":
			play.Hosts = value
		case "serial":
			play.Serial = value
		case "strategy":
			play.Strategy = value
		case "order":
			play.Order = value
		case "max_fail_percentage":
			play.MaxFailPercentage = value
		case "force_handlers":
			play.ForceHandlers = value
		case "gather_facts":
			play.GatherFacts = value
		case "vars_files":
			play.VarsFiles = value.AsList()
		case "vars_prompt":
			play.Prompts = prompts(value)
		case "roles":
			play.Roles = l.roleCalls(value)
		case "pre_tasks":
			play.PreTasks = l.taskList(value)
		case "tasks":
			play.Tasks = l.taskList(value)
		case "post_tasks":
			play.PostTasks = l.taskList(value)
		case "handlers":
			play.Handlers = l.taskList(value)
		default:
			switch {
			case play.set(field):
			case IsImport(field.Name):
				imported = field.Value
			case node.Get("hosts") != nil && slices.ContainsFunc(field.Value.Items, IsTask):
				l.report(field.Key.Pos, fmt.Sprintf("%q is not a play keyword; tasks go under tasks, pre_tasks, post_tasks or handlers", field.Name))
			}
		}
	}
	if imported != nil {
		args, err := ParseKV(imported.Text(), imported.Pos, false)
		if err != nil {
			return nil, err
		}
		if play.Import = play.takeInclude(args); play.Import == nil {
			return nil, errors.New("the import names no playbook")
		}
	} else if play.Hosts == nil {
		return nil, errors.New("the play has no hosts")
	}
	return play, nil
}

func prompts(node *source.Node) source.Vars {
	var vars source.Vars
	for _, prompt := range node.AsList() {
		if name := prompt.Get("name").Text(); name != "" {
			vars = with(vars, name, present(prompt.Get("default")))
			continue
		}
		for _, field := range prompt.Fields { // the oldest form: `variable: question`
			vars = with(vars, field.Name, nil)
		}
	}
	return vars
}

func (l *Loader) roleCalls(node *source.Node) []*RoleCall {
	var calls []*RoleCall
	for _, item := range node.AsList() {
		if item.IsNull() || item == node && len(item.Fields) == 0 && item.Text() == "" { // `dependencies: {}`
			continue
		}
		if call := roleCall(item); call.Name.Text() != "" {
			calls = append(calls, call)
		} else {
			l.report(item.Pos, "the entry names no role")
		}
	}
	return calls
}

func roleCall(node *source.Node) *RoleCall {
	call := &RoleCall{Pos: node.Pos, Name: node}
	if node.Kind != source.Map {
		return call
	}
	call.Name = nil
	for _, key := range []string{"role", "name", "src"} { // src: a dependency written for ansible-galaxy
		if call.Name == nil {
			call.Name = present(node.Get(key))
		}
	}
	var distinct []string
	for _, field := range node.Fields {
		if field.Value == call.Name || field.Name == "name" {
			continue
		}
		isKeyword := field.Name != "notify" && call.set(field)
		if !isKeyword {
			call.Params = with(call.Params, field.Name, field.Value)
		}
		switch {
		case field.Name == "when" && len(call.When) > 0:
			distinct = append(distinct, "when:"+canonicalList(call.When))
		case field.Name == "tags" && len(call.Tags) > 0:
			distinct = append(distinct, "tags:"+canonicalList(call.Tags))
		case field.Name == "vars" && len(call.Vars) > 0, !isKeyword:
			distinct = append(distinct, field.Name+":"+canonical(field.Value))
		}
	}
	slices.Sort(distinct)
	call.Identity = strings.Join(distinct, ",")
	return call
}

// canonical spells equal values alike.
func canonical(node *source.Node) string {
	switch {
	case node.IsNull():
		return "~"
	case node.Kind == source.List:
		return canonicalList(node.Items)
	case node.Kind == source.Map:
		entries := make([]string, len(node.Fields))
		for i, field := range node.Fields {
			entries[i] = field.Name + ":" + canonical(field.Value)
		}
		slices.Sort(entries)
		return "{" + strings.Join(entries, ",") + "}"
	}
	return fmt.Sprintf("%#v", node.Value)
}

func canonicalList(nodes []*source.Node) string {
	items := make([]string, len(nodes))
	for i, node := range nodes {
		items[i] = canonical(node)
	}
	return "[" + strings.Join(items, ",") + "]"
}
