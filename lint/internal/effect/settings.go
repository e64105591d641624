package effect

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// configures is a change to the host that is called after its module.
func configures(a args) []Effect {
	_, name := a.Module()
	amendsAccount := name == "user" && (a.yes("append") || a.yes("generate_ssh_key")) && a.value("home", "system", "uid", "password") == nil
	return one(Effect{Kind: Configure, Name: name, Edit: amendsAccount})
}

func edited(file string) Effect {
	e := onFile(Write, file)
	e.Edit = true
	return e
}

// editsOf reads a module that edits the file in one option, or else its usual one.
func editsOf(usual, option string) func(args) []Effect {
	return func(a args) []Effect { return one(edited(cmp.Or(a.text(option), usual))) }
}

func keyModule(a args) []Effect {
	return one(Effect{Kind: Write, Path: a.path("path"), IfAbsent: !a.yes("force")})
}

// apacheLinks is a change to which of Apache's modules, sites or snippets are enabled.
func apacheLinks(kind string) Effect {
	return Effect{Kind: Write, Tree: true, Path: "/etc/apache2/" + kind + "-enabled"}
}

func apacheTool(c command) []Effect {
	kind := map[string]string{"mod": "mods", "site": "sites", "conf": "conf"}[strings.TrimPrefix(strings.TrimPrefix(c.name, "a2en"), "a2dis")]
	return one(apacheLinks(kind))
}

// pluginModule reads a module that is called after a product, and installs its plugins on the host.
func pluginModule(a args) []Effect {
	_, name := a.Module()
	return one(edited(product.OfService(strings.TrimSuffix(name, "_plugin")).Plugins))
}

// sysctlModule applies what it writes, unless it is told not to.
func sysctlModule(a args) []Effect {
	if a.no("reload") && !a.mayBe("sysctl_set") {
		return one(edited(cmp.Or(a.text("sysctl_file"), "/etc/sysctl.conf")))
	}
	return configures(a)
}

const networkFileSystems = "nfs nfs4 cifs smb3 glusterfs ceph lustre beegfs"

func mountModule(a args) []Effect {
	mounts := among(a.text("state"), "mounted remounted ephemeral")
	e := Effect{Kind: Configure, Name: "mount", NetworkFS: mounts && among(a.text("fstype"), networkFileSystems)}
	if among(a.text("state"), "mounted ephemeral") {
		e.Brings = []Thing{{"folder", a.path("path", "name")}}
	}
	return one(e)
}

func mountCommand(c command) []Effect {
	if len(c.args) == 0 {
		return one(Effect{Kind: Probe})
	}
	return one(Effect{Kind: Configure, Name: "mount", NetworkFS: among(c.value("-t", "--types"), networkFileSystems)})
}

// readSettings notes what matters in the text of a Write.
func (e *Effect) readSettings(module string, a args) {
	if strings.HasPrefix(e.Path, "/etc/ssh/sshd_config") {
		e.Access.MovesTo = newSSHPort(writtenText(module, a))
	}
	if isComposeFile(e.Path) && !e.Edit {
		e.Compose = readCompose(writtenText(module, a), path.Dir(e.Path))
	}
	owner, role := product.OfPath(e.Path)
	if role != product.Config || owner.RestartSettings == "" {
		return
	}
	for name := range settingsIn(writtenText(module, a)) {
		if among(name, owner.RestartSettings) {
			e.RestartSetting = name
			return
		}
	}
}

// newSSHPort returns the port that some settings give to sshd, or "" if it keeps the usual one.
func newSSHPort(settings string) (port string) {
	for name, value := range settingsIn(settings) {
		if name == "Port" && value == "22" {
			return ""
		} else if name == "Port" {
			port = value
		}
	}
	return port
}

// writtenText is what a module puts into a file, as far as it is known.
func writtenText(module string, a args) string {
	if option := a.text("option"); option != "" {
		return option + " = " + a.text("value")
	}
	if src := a.text("src"); src != "" && (module == "template" || module == "copy") {
		text, _ := a.Content(map[string]string{"template": "templates", "copy": "files"}[module], src)
		return text
	}
	return a.text("content", "line", "block", "replace")
}

// settingsIn yields the first word of each line, and the next, in the forms
// `a b`, `a = b` and `"a": "b"`.
func settingsIn(text string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for line := range strings.Lines(text) {
			words := strings.FieldsFunc(line, func(r rune) bool { return slices.Contains([]rune(" \t\r\n=:\"',"), r) })
			if len(words) > 1 && !yield(words[0], words[1]) {
				return
			}
		}
	}
}

// hostTool handles a program that both shows and changes settings of the host.
func hostTool(c command) []Effect {
	if slices.ContainsFunc(c.args, func(arg string) bool {
		return among(arg, "-a -d -m --add --modify --delete") && c.name == "semanage" || hasAnyWord(arg, "set add del delete flush replace enable disable profile register attach")
	}) {
		return one(Effect{Kind: Configure, Name: c.name})
	}
	return one(Effect{Kind: Probe})
}

func keytool(c command) []Effect {
	store := c.value("-destkeystore", "-keystore")
	switch {
	case c.has("-list", "-exportcert", "-export", "-certreq", "-printcert"):
		return one(Effect{Kind: Probe})
	case store == "":
		return c.opaque()
	}
	return one(edited(store))
}
