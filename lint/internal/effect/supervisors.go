package effect

import "slices"

// supervisor handles `sv VERB NAME...` and its like.
func supervisor(c command) []Effect {
	operands := c.operands("-c -s -u -p -g")
	if len(operands) < 2 {
		return c.opaque()
	}
	if operands[1] == "all" {
		return c.serviceAction(operands[0], "{{program}}") // which those are is not known
	}
	return c.serviceAction(operands[0], slices.DeleteFunc(operands[1:], isAssignment)...)
}

// askOf is a request to a supervisor, which knows only the programs that it has read of.
func askOf(daemon, program string) Effect { return Effect{Kind: Use, Service: daemon, Name: program} }

// AsksSupervisor recognises such a request, which shows that the supervisor runs.
func (e Effect) AsksSupervisor() bool { return e.Kind == Use && among(e.Service, "supervisor monit") }

// supervised handles the control program of a supervisor that is a service itself.
func supervised(daemon string) func(command) []Effect {
	return func(c command) []Effect {
		switch operands := c.operands("-c -s -u -p -g"); {
		case len(operands) > 0 && operands[0] == "reread":
			return nil // it only reports what an update would do
		case len(operands) == 0 || among(operands[0], "avail version summary") || operands[0] == "status" && len(operands) == 1:
			return one(Effect{Kind: Probe})
		case among(operands[0], "update reload"):
			return one(Effect{Kind: Reload, Service: daemon, IfRunning: true})
		case among(operands[0], "monitor unmonitor add remove"):
			return one(askOf(daemon, operands[len(operands)-1]))
		case among(operands[0], "start restart"):
			return append(one(askOf(daemon, operands[len(operands)-1])), supervisor(c)...)
		}
		return supervisor(c)
	}
}

// supervisorModule has supervisord read its files again before it adds or restarts a program.
func supervisorModule(a args) []Effect {
	update := Effect{Kind: Reload, Service: "supervisor", IfRunning: true}
	switch a.text("state") {
	case "present", "absent":
		return one(update)
	case "restarted":
		return append(one(update), serviceOptions(a)...)
	case "started":
		return append(one(askOf("supervisor", a.text("name"))), serviceOptions(a)...)
	}
	return serviceOptions(a)
}

func monitModule(a args) []Effect {
	switch a.text("state") {
	case "reloaded", "present":
		return one(Effect{Kind: Reload, Service: "monit", IfRunning: true})
	case "stopped":
		return serviceOptions(a)
	}
	return append(one(askOf("monit", a.text("name"))), serviceOptions(a)...)
}
