package effect

import (
	"slices"
	"strings"
)

// copyCommand handles cp, mv, install and rsync.
func copyCommand(c command) []Effect {
	operands := c.operands("-m -o -g -S -e -t --exclude --mode --owner --group")
	if dir := c.value("-t", "--target-directory"); dir != "" && c.name != "rsync" {
		operands = append(operands, dir+"/")
	} else if c.name == "rsync" {
		operands = c.operands("-e --exclude")
	}
	if len(operands) < 2 || c.name == "install" && c.has("-d") {
		return one(Effect{Kind: Configure, Name: "file attributes"})
	}
	sources, dest := operands[:len(operands)-1], operands[len(operands)-1]
	if len(sources) > 1 {
		dest += "/"
	}
	var effects []Effect
	for _, src := range sources {
		write := onFile(Write, into(dest, src))
		write.From = cleanPath(src)
		write.Tree = c.name == "rsync" || c.hasLetter('r') || c.hasLetter('R')
		write.IfAbsent = c.has("-n", "--no-clobber", "--ignore-existing")
		write.KeepsCopy = c.has("-b", "--backup")
		effects = append(effects, withBackup(write)...)
		if c.name == "mv" {
			effects = append(effects, onFile(Remove, src))
		}
	}
	return effects
}

func linkCommand(c command) []Effect {
	operands := c.operands("")
	if len(operands) != 2 {
		return c.opaque()
	}
	return link(operands[0], into(operands[1], operands[0]))
}

func removeCommand(c command) []Effect {
	var effects []Effect
	for _, file := range c.operands("") {
		effects = append(effects, onFile(Remove, file))
	}
	return effects
}

func sed(c command) []Effect {
	inPlace := slices.IndexFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "--in-place") || strings.HasPrefix(arg, "-") && strings.HasPrefix(strings.TrimLeft(arg[1:], "Ernsz"), "i")
	})
	if inPlace < 0 {
		return one(Effect{Kind: Probe})
	}
	files, script := c.operands("-e -f --expression"), c.value("-e", "-f", "--expression")
	if script == "" && len(files) > 0 {
		script, files = files[0], files[1:]
	}
	var effects []Effect
	for _, file := range files {
		e := onFile(Write, file)
		e.Edit, e.KeepsCopy = true, !strings.HasSuffix(c.args[inPlace], "i") && c.args[inPlace] != "--in-place"
		if e.Runtime == StaticPod {
			e.Image = imageIn(strings.TrimSuffix(script, "/g"))
		}
		effects = append(effects, e)
	}
	return effects
}

func tee(c command) []Effect {
	var effects []Effect
	for _, file := range c.operands("") {
		if !strings.HasPrefix(file, "/dev/") {
			e := onFile(Write, file)
			e.Edit = c.has("-a", "--append")
			effects = append(effects, e)
		}
	}
	return effects
}

func tar(c command) []Effect {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0], "-") {
		c.args = append([]string{"-" + c.args[0]}, c.args[1:]...)
	}
	dir := c.value("-C", "--directory")
	switch {
	case c.hasLetter('x') || c.has("--extract"):
		return one(Effect{Kind: Write, Tree: true, Path: cleanPath(dir), Source: strings.Join(c.operands("-C --directory --exclude"), " ")})
	case c.hasLetter('c') || c.has("--create"):
		// The first operand is the archive.
		operands := c.operands("-C --directory --exclude")
		var effects []Effect
		for _, from := range operands[min(1, len(operands)):] {
			if dir != "" && !strings.HasPrefix(from, "/") {
				from = dir + "/" + from
			}
			effects = append(effects, backupOf(from))
		}
		return effects
	}
	return one(Effect{Kind: Probe})
}

func find(c command) []Effect {
	if c.has("-delete", "-exec", "-execdir") {
		return c.opaque()
	}
	return one(Effect{Kind: Probe})
}

// editor handles crudini, yq and perl, where they change a file in place.
func editor(c command) []Effect {
	operands := c.operands("")
	var file string
	switch {
	case len(operands) < 2:
	case c.name == "crudini" && c.has("--set", "--del", "--merge"):
		file = operands[0]
	case c.name != "crudini" && (c.hasLetter('i') || c.has("--inplace")):
		file = operands[len(operands)-1]
	case c.name != "perl":
		return one(Effect{Kind: Probe})
	}
	if file == "" {
		return c.opaque()
	}
	return one(edited(file))
}

func unzip(c command) []Effect {
	if c.has("-l", "-t", "-p") {
		return one(Effect{Kind: Probe})
	}
	return one(Effect{Kind: Write, Tree: true, Path: cleanPath(c.value("-d")), IfAbsent: c.has("-n")})
}

// synchronizeModule copies from the delegate, or else the controller, to the
// play's host; or, where it pulls, the other way.
func synchronizeModule(a args) []Effect {
	pulls := a.text("mode") == "pull"
	if pulls && a.Keyword("delegate_to") == "" {
		return one(Effect{Kind: Probe, Path: a.path("src")})
	}
	return marked(treeModule(a), func(e *Effect) { e.OnOwnHost = !pulls })
}

func makeFolders(c command) []Effect {
	e := Effect{Kind: Configure, Name: c.name}
	for _, folder := range c.operands("-m --mode") {
		e.Brings = append(e.Brings, Thing{"folder", cleanPath(folder)})
	}
	return one(e)
}
