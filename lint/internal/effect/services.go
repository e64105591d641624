package effect

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// serviceModule follows the order in which the systemd module works.
func serviceModule(a args) []Effect {
	var effects []Effect
	if a.mayBe("daemon_reload", "daemon-reload") || a.mayBe("daemon_reexec", "daemon-reexec") {
		effects = append(effects, Effect{Kind: DaemonReload})
	}
	service := ServiceName(a.text("name", "service", "unit"))
	if service == "" {
		return effects
	}
	toggle := func(option string, on, off Kind) {
		switch a.truth(option) {
		case isTrue:
			effects = append(effects, Effect{Kind: on, Service: service})
		case isFalse:
			effects = append(effects, Effect{Kind: off, Service: service})
		}
	}
	toggle("masked", Mask, Unmask)
	toggle("enabled", Enable, Disable)
	state := a.text("state")
	if kind, ok := serviceVerb(state); ok {
		effects = append(effects, Effect{Kind: kind, Service: service})
	} else if Unknown(state) {
		effects = append(effects, Effect{Kind: Opaque, words: []string{service}})
	}
	return effects
}

// serviceVerb reads a module's state or a command's verb.
func serviceVerb(verb string) (Kind, bool) {
	switch verb {
	case "start", "started", "running":
		return Start, true
	case "stop", "stopped", "kill", "killed":
		return Stop, true
	case "restart", "restarted", "reload-or-restart", "try-restart", "condrestart", "try-reload-or-restart", "reload-or-try-restart":
		return Restart, true
	case "reload", "reloaded", "force-reload", "graceful":
		return Reload, true
	}
	return Opaque, false
}

func systemctl(c command) []Effect {
	operands := c.operands("-t --type -p --property -s --signal -H --host -M --machine -n --lines -o --output --state --root --kill-who --job-mode")
	if len(operands) == 0 {
		return one(Effect{Kind: Probe})
	}
	verb, units := operands[0], operands[1:]
	andNow := func(kind, now Kind) []Effect {
		effects := each(Effect{Kind: kind}, units)
		if kind == Enable || kind == Disable || kind == Mask || kind == Unmask {
			// systemctl reloads the manager after it has changed links.
			if !c.has("--no-reload") {
				effects = append(effects, Effect{Kind: DaemonReload})
			}
		}
		if c.has("--now") && kind != Unmask {
			effects = append(effects, each(Effect{Kind: now}, units)...)
		}
		return effects
	}
	switch verb {
	case "daemon-reload", "daemon-reexec":
		return one(Effect{Kind: DaemonReload})
	case "reboot", "kexec", "soft-reboot", "poweroff", "halt":
		return one(Effect{Kind: Reboot})
	case "enable", "reenable":
		return andNow(Enable, Start)
	case "disable":
		return andNow(Disable, Stop)
	case "mask":
		return andNow(Mask, Stop)
	case "unmask":
		return andNow(Unmask, Start)
	case "reset-failed":
		return nil
	case "status", "show", "cat", "is-active", "is-enabled", "is-failed":
		if len(units) > 0 {
			return each(Effect{Kind: Probe}, units)
		}
		return one(Effect{Kind: Probe})
	case "kill":
		if c.signalsReload() {
			verb = "reload"
		}
	}
	if strings.HasPrefix(verb, "list-") || strings.HasPrefix(verb, "is-") || strings.HasPrefix(verb, "get-") {
		return one(Effect{Kind: Probe})
	}
	return c.serviceAction(verb, units...)
}

// serviceAction is a verb of systemctl, service or an init script.
func (c command) serviceAction(verb string, services ...string) []Effect {
	if verb == "status" {
		return each(Effect{Kind: Probe}, services)
	}
	kind, ok := serviceVerb(verb)
	if !ok || len(services) == 0 {
		return c.opaque()
	}
	return each(Effect{Kind: kind, IfRunning: strings.Contains(verb, "try-") || verb == "condrestart"}, services)
}

// signalsReload reports whether a kill sends the signal that means "read your configuration".
func (c command) signalsReload() bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasSuffix(arg, "HUP") || arg == "-1" })
}

// initScript handles `service NAME VERB`.
func initScript(c command) []Effect {
	operands := c.operands("")
	if len(operands) < 2 {
		return one(Effect{Kind: Probe})
	}
	return c.serviceAction(operands[1], operands[0])
}

// supervisor handles `supervisorctl VERB NAME...` and its like.
func supervisor(c command) []Effect {
	operands := c.operands("-c -s -u -p -g")
	if len(operands) < 2 {
		return c.opaque()
	}
	return c.serviceAction(operands[0], slices.DeleteFunc(operands[1:], isAssignment)...)
}

// kill understands the signalling of a product's process by its name.
func kill(c command) []Effect {
	if c.has("-0") {
		return one(Effect{Kind: Probe})
	}
	operands := c.operands("-s -u --signal")
	if c.name == "kill" || len(operands) != 1 || product.OfService(operands[0]) == nil {
		return c.opaque()
	}
	if c.signalsReload() {
		return each(Effect{Kind: Reload}, operands)
	}
	return each(Effect{Kind: Stop}, operands)
}

func sysctl(c command) []Effect {
	if c.has("-p", "--load", "--system") {
		return one(Effect{Kind: Restart, Service: "systemd-sysctl"})
	}
	if slices.ContainsFunc(c.args, isAssignment) {
		return one(Effect{Kind: Configure, Name: "sysctl"})
	}
	return one(Effect{Kind: Probe})
}

// shutdown tells a reboot from a power-off that is only scheduled.
func shutdown(c command) []Effect {
	isDelay := func(arg string) bool { return strings.HasPrefix(arg, "+") && arg != "+0" && arg != "+1" }
	if !c.has("-r", "--reboot") && slices.ContainsFunc(c.args, isDelay) {
		return one(Effect{Kind: Configure, Name: "a later power-off"})
	}
	return one(Effect{Kind: Reboot})
}
