package simulate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/playbook"
)

// Content is what a write puts into its file.
type Content struct {
	// File is the template or file of the project that it comes from, or "".
	File string
	// Text is that file's, as it is written, if it is a template or holds settings; or else the task's own.
	Text string
	// Variables are those in the task's own options that say what is written.
	Variables []string

	rendered string
}

// placing are the options that say where and how a file is written, and not what is in it.
var placing = strings.Fields(`dest path name file destfile owner group mode validate backup force create state
	regexp search_string insertafter insertbefore marker section option seuser setype directory_mode`)

// Content works out what an event writes.
func (e *Event) Content() Content {
	if e.content == nil {
		e.content = new(e.findContent())
	}
	return *e.content
}

func (e *Event) findContent() (c Content) {
	if e.run == nil {
		return c
	}
	task := e.run.Task
	c.Variables = slices.Clone(jinja.Names(task.ArgsTemplate, false))
	for option, value := range task.Args {
		if !slices.Contains(placing, option) {
			c.Variables = append(c.Variables, jinja.Names(value, false)...)
		}
	}
	if task.Loop != nil && slices.Contains(c.Variables, task.Loop.Var) {
		c.Variables = slices.DeleteFunc(c.Variables, func(name string) bool { return name == task.Loop.Var })
		c.Variables = append(c.Variables, jinja.Names(task.Loop.Over, false)...)
	}
	if contype := task.Args["contype"]; contype != nil && e.Edit {
		c.Text = contype.Text() // a rule of pg_hba.conf begins with it
		return c
	}
	if e.Source == "" {
		for _, option := range [...]string{"line", "block", "content"} {
			if node := task.Args[option]; node != nil {
				c.Text, _ = node.Value.(string)
			}
		}
		return c
	}
	kind, loader := "files", e.item.w.loader
	if e.Templated {
		kind = "templates"
	}
	if file := loader.FindFile(kind, e.Source, e.run.scope.search); file != "" {
		c.File = loader.Files.Real(file)
		if e.Templated || effect.IsConfigName(e.Path) {
			c.Text, _ = loader.Files.Text(file) // one that cannot be read names nothing
		}
	}
	return c
}

// Rendered is [Event.Render] of the whole text.
func (e *Event) Rendered() string {
	if text := e.Content().Text; e.content.rendered == "" {
		e.content.rendered = e.Render(text)
	}
	return e.content.rendered
}

// Render evaluates a part of the event's template with the assumed values of its task.
func (e *Event) Render(text string) string {
	if !e.Templated || !jinja.IsTemplate(text) {
		return text
	}
	return e.item.show(jinja.Render(text, e.item.env))
}

// NeededAccounts returns the users and groups without which the event's task fails.
func (e *Event) NeededAccounts() []effect.Thing { return effect.NeededAccounts(newCall(e.run, e.item)) }

// LogsInAs reports whether Ansible runs the event's task as an account, which must therefore be there.
func (e *Event) LogsInAs(account string) bool {
	return slices.ContainsFunc([]string{"ansible_user", "ansible_ssh_user", "ansible_user_id"}, func(variable string) bool {
		return e.item.show(jinja.Render("{{ "+variable+" }}", e.item.env)) == account
	})
}

// LoginPort returns the port by which Ansible reaches the host, which is the usual one unless a variable is known to say otherwise.
func (e *Event) LoginPort() string {
	for _, variable := range [...]string{"ansible_port", "ansible_ssh_port"} {
		if port := e.item.show(jinja.Render("{{ "+variable+" }}", e.item.env)); port != "" && !effect.Unknown(port) {
			return port
		}
	}
	return "22"
}

// WorksOn returns the folder or file of a project that it builds from or runs in, or "".
func (e *Event) WorksOn() string { return effect.WorksOn(newCall(e.run, e.item)) }

// NeededFolder returns the folder without which it fails, or "".
func (e *Event) NeededFolder() string { return effect.NeededFolder(newCall(e.run, e.item)) }

// Makes returns the accounts and folders that the event's task creates.
func (e *Event) Makes() []effect.Thing { return effect.Makes(newCall(e.run, e.item)) }

var versionNumber = regexp.MustCompile(`\d+\.\d+(?:\.\d+)*`)

// NamesVersion reports whether a name has a version in it.
func NamesVersion(name string) bool { return versionNumber.MatchString(name) }

// Version returns the version in the name of what an event downloads or unpacks, or "",
// and whether it comes from a variable, which users are meant to raise.
func (e *Event) Version() (version string, settable bool) {
	origin := cmp.Or(e.Source, e.From)
	if e.Kind == effect.Install {
		origin = e.Name
	} else if e.Creates != "" && e.Step.IsCommand() && !NamesVersion(origin) {
		c := newCall(e.run, e.item)
		origin = fmt.Sprint(c.Arg(playbook.FreeForm), " ", c.Arg("cmd"), " ", c.Arg("chdir"))
	}
	if _, rest, isURL := strings.Cut(origin, "://"); isURL {
		_, origin, _ = strings.Cut(rest, "/") // an address is no version
	}
	if version = versionNumber.FindString(origin); version == "" || e.run == nil {
		return version, false
	}
	for _, value := range e.run.Args {
		if text, _ := value.Value.(string); strings.Contains(text, version) {
			return version, false
		}
	}
	return version, true
}
