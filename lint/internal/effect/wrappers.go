package effect

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// wrapper handles a program that runs the rest of its arguments, after its own
// flags and a number of operands.
func wrapper(valued string, operands int) func(command) []Effect {
	return func(c command) []Effect {
		rest := skipFlags(c.args, valued)
		return c.run(rest[min(operands, len(rest)):])
	}
}

// run gives the effects of a command that c runs.
func (c command) run(words []string) []Effect {
	if c.depth > maxNesting {
		return c.opaque()
	}
	inner := newCommand(words, c.depth+1)
	inner.input = c.input
	return inner.effects()
}

// xargs runs its command on what it reads, which may be nothing.
func xargs(c command) []Effect {
	rest := skipFlags(c.args, "-I -n -P -L -d")
	if len(rest) == 0 {
		return nil
	}
	effects := c.run(append(slices.Clone(rest), "$input"))
	for i := range effects {
		effects[i].Conditional = true
	}
	return effects
}

func interpreter(c command) []Effect {
	for i, arg := range c.args {
		if i+1 < len(c.args) && len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.HasSuffix(arg, "c") {
			return parseScript(c.args[i+1], c.depth+1)
		}
	}
	if i := slices.Index(c.args, "--"); i >= 0 {
		return c.run(c.args[i+1:])
	}
	if script := skipFlags(c.args, "-o"); len(script) > 0 && strings.HasSuffix(c.name, "sh") {
		return c.run(script)
	}
	return c.opaque()
}

// unknownProgram handles a command that begins with a variable. That is a
// prefix such as `docker exec x`, or is usually called after its program.
func (c command) unknownProgram() []Effect {
	next := newCommand(c.args, c.depth)
	if next.name != "" && (isPlaceholder(next.name) && !isProgramName(c.name) || product.OfClient(next.name) != nil && !isProgramName(c.name)) {
		if effects := c.run(c.args); len(effects) != 1 || effects[0].Kind != Opaque {
			return effects
		}
	}
	if name := programIn(c.name); name != "" {
		c.name = name
		return c.lookUp()
	}
	verbs := c.operands(kubectlValued)
	switch {
	case c.has("--kubeconfig", "--ignore-daemonsets") || len(verbs) > 0 && among(verbs[0], "drain cordon uncordon rollout adm manage-node"):
		c.name = "kubectl"
		return c.lookUp()
	case hasAnyWord(c.name, "exec sudo prefix timeout env") && programs[next.name] != nil:
		return c.run(c.args)
	}
	return c.opaque()
}

func isProgramName(variable string) bool { return programIn(variable) != "" }

// programIn returns the program that a variable such as kubectl_cmd is called after.
func programIn(variable string) string {
	words := strings.FieldsFunc(strings.ToLower(variable), func(r rune) bool { return r < 'a' || r > 'z' })
	if slices.Contains(words, "exec") || slices.Contains(words, "run") || slices.Contains(words, "restart") {
		return ""
	}
	for _, word := range slices.Backward(words) {
		switch {
		case among(word, "kubectl oc docker podman crictl nerdctl systemctl certbot"):
			return word
		case strings.HasPrefix(word, "etcdctl"):
			return "etcdctl"
		case product.OfClient(word) != nil && among(words[len(words)-1], word+" cmd command bin binary cli client path executable exe tool"):
			return word
		}
	}
	switch text := strings.Join(words, " "); {
	case hasWord(text, "container") && hasAnyWord(text, "binary engine cli runtime"):
		return "docker"
	case hasWord(text, "openshift") && hasAnyWord(text, "client admin"):
		return "oc"
	}
	return ""
}

// java runs a product's client that comes as a jar.
func java(c command) []Effect {
	if name := strings.TrimSuffix(path.Base(c.value("-jar")), ".jar"); product.OfClient(name) != nil {
		return c.run(append([]string{name}, c.args[slices.Index(c.args, "-jar")+1:]...))
	}
	if c.has("-version", "--version") {
		return one(Effect{Kind: Probe})
	}
	return c.opaque()
}
