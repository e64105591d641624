package rules

import (
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
)

// The help in this file is about restarts, and never takes a whole cluster down.

// rollHelp is safe on a first run too, when one member waits for the others.
func rollHelp(service string) string {
	how := "start the members together, and restart them in a later play with `serial: 1` that waits for each"
	if known := product.OfService(service); known != nil && known.HasGate {
		how = "use service_current with `quorum` and `throttle: 1`, which starts a new cluster and rolls a running one"
	}
	return how + "; `serial: 1` on this play would hang a first install"
}

// adviseRoll returns the help for a service whose members would all go down if the task of an event restarted it, or else "".
func adviseRoll(p *Pass, at *Event, service string) string {
	restart := restartBy(at, service)
	c, isOut := p.QuorumAt(restart)
	if isOut {
		isOut = p.OutageAt(restart, c).LosesMajority()
	} else if c, isOut = p.TierAt(restart); isOut {
		o := p.OutageAt(restart, c)
		isOut = o.LosesAll() && c.Doubts|tierDoubts(p, restart, c, o) == doubt.None
	}
	if !isOut {
		return ""
	}
	return "restart one member of " + c.Name + " at a time: " + rollHelp(service)
}

// restartBy is the event that there would be if the task of another restarted a service.
func restartBy(at *Event, service string) *Event {
	restart := *at
	restart.Effect = effect.Effect{Kind: effect.Restart, Service: service}
	return &restart
}

// notifyLine spells a notification for a help text, in quotes where YAML may need them.
func notifyLine(name string) string {
	if strings.ContainsAny(name, "{:#") {
		name = strconv.Quote(name)
	}
	return "`notify: " + name + "`"
}
