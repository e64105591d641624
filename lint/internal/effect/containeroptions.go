package effect

import (
	"slices"
	"strings"
)

var withoutQuotes = strings.NewReplacer(`"`, "", "'", "")

// fixedOptions reads the options for which a module replaces a container, unless the task says how to compare them.
func fixedOptions(a args) map[string][]string {
	if a.value("comparisons") != nil {
		return nil
	}
	options := map[string][]string{
		"ports":   a.list("published_ports", "ports", "publish"),
		"network": a.list("network_mode"),
		"user":    a.list("user"),
		"env":     a.list("env"), // where it is one unknown value
	}
	env, _ := a.value("env").(map[string]any)
	for name, value := range env {
		options["env"] = append(options["env"], name+"="+textOf(value))
	}
	slices.Sort(options["env"])
	for _, name := range []string{"command", "entrypoint"} {
		line := a.text(name)
		if line == "" {
			line = strings.Join(a.list(name), " ")
		}
		if line != "" {
			options[name] = []string{strings.Join(strings.Fields(withoutQuotes.Replace(line)), " ")}
		}
	}
	return options
}

// AddsOptionTo reports whether a container surely gets a value that it lacked. One that is only taken away does not replace it.
func (e Effect) AddsOptionTo(was Effect) bool {
	for name, values := range e.options {
		isNew := func(value string) bool {
			key, _, isPair := strings.Cut(value, "=")
			mayBeIt := func(old string) bool {
				oldKey, _, _ := strings.Cut(old, "=")
				return old == value || Unknown(old) && (name != "env" || Unknown(oldKey) || isPair && oldKey == key)
			}
			return !Unknown(value) && !slices.ContainsFunc(was.options[name], mayBeIt)
		}
		if was.options != nil && slices.ContainsFunc(values, isNew) {
			return true
		}
	}
	return false
}
