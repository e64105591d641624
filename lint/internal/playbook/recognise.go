package playbook

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// IsPlay reports whether an entry of a list is surely a play or the import of
// a playbook, though perhaps a faulty one.
func IsPlay(node *source.Node) bool {
	var hosts, body, foreign bool
	for _, field := range node.Fields {
		switch field.Name {
		case "hosts":
			hosts = true
		case "tasks", "pre_tasks", "post_tasks", "handlers", "task":
			body = body || slices.ContainsFunc(field.Value.AsList(), IsTask)
		case "roles", "gather_facts", "serial", "vars_files":
			body = body || node.Get("hosts") != nil
		case "name", "strategy", "user":
		default:
			if IsImport(field.Name) && !strings.HasSuffix(field.Name, "include") {
				return true
			}
			foreign = foreign || !new(Keywords).set(field)
		}
	}
	return body || hosts && !foreign
}

// AreTasks reports whether a list is surely one of tasks, and not data in
// which a few entries happen to look like them.
func AreTasks(items []*source.Node) bool {
	strangers := 0
	for _, item := range items {
		var task Task
		others := 0
		for _, field := range item.Fields {
			if !task.set(field) && !task.setOwn(field) && field.Name != "rescue" && field.Name != "always" {
				others++
			}
		}
		if others != 1 && !item.IsNull() && item.Get("include") == nil {
			strangers++
		}
	}
	return 2*strangers <= len(items) && slices.ContainsFunc(items, IsTask)
}

// IsTask reports whether an entry of a list is surely a task or a block.
func IsTask(node *source.Node) bool {
	var task Task
	var others []string
	for _, field := range node.Fields {
		if field.Name == "block" {
			return slices.ContainsFunc(field.Value.AsList(), IsTask)
		}
		if !task.set(field) && !task.setOwn(field) {
			others = append(others, field.Name)
		}
	}
	if len(others) != 1 {
		return false
	}
	return IsTaskWord(others[0]) || task.When != nil || task.Notify != nil || task.Loop != nil ||
		task.Register != "" || task.DelegateTo != nil || strings.Count(others[0], ".") == 2 && task.Name != nil
}

// IsTaskWord reports whether a key is a keyword or a common module that other
// kinds of YAML hardly use.
func IsTaskWord(key string) bool {
	switch key {
	case "register", "notify", "delegate_to", "changed_when", "failed_when", "with_items", "local_action", "become",
		"include", "include_tasks", "import_tasks", "include_role", "import_role", "include_vars", "set_fact", "add_host",
		"command", "shell", "service", "systemd", "systemd_service", "template", "copy", "lineinfile", "debug", "fail",
		"assert", "wait_for", "apt", "yum", "dnf", "package", "service_masked":
		return true
	}
	return strings.HasPrefix(key, "ansible.")
}
