package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
)

// isReadinessWait reports whether an event holds the run until something is ready.
func isReadinessWait(e *Event) bool {
	if e.Step.OnFailure() {
		return false
	}
	switch e.Kind {
	case effect.Wait:
		return !e.Gone
	case effect.Probe, effect.Use, effect.Opaque, effect.Uncordon, effect.Join:
		return e.Step.Retries
	case effect.Attach:
		return e.Awaited
	}
	return e.Kind == effect.Prompt
}

// readinessWaits returns the timeline's waits, in run order.
func readinessWaits(p *Pass) []*Event {
	return shared(p, "readiness waits", func(p *Pass) []*Event {
		return slices.DeleteFunc(slices.Clone(p.Events), func(e *Event) bool { return !isReadinessWait(e) })
	})
}

// returnsReady reports whether a start returns only once its service answers.
func returnsReady(p *Pass, start *Event) bool {
	if start.Awaited || start.Runtime != effect.System || start.Kind == effect.Reboot {
		return start.Awaited
	}
	if unit := last(p.About(start.Service), func(e *Event) bool { return e.Unit != nil && e.Unit.Type != "" }); unit != nil {
		return unit.Unit.Type == "notify" || unit.Unit.Type == "notify-reload" || unit.Unit.Type == "oneshot"
	}
	known := start.Product()
	return known != nil && known.Notify
}

// checksHealth reports whether an event waits for a service, or fails unless it answers.
func checksHealth(e *Event) bool {
	return isReadinessWait(e) || e.Kind == effect.Probe && e.Remote && !e.Step.OnFailure()
}

// mayCheckUnseen reports whether a task that is not understood may be a health check.
func mayCheckUnseen(e *Event) bool {
	return e.Kind == effect.Opaque && (isCalledCheck(e.Step) || anyWordOf(lowerWords(e.Step.Name), "check verify test"))
}

// isCalledCheck reports whether a step or its file is named as a health check.
func isCalledCheck(step *Step) bool {
	return anyWordOf(lowerWords(step.Name), "wait waiting health healthy ready readiness") ||
		anyWordOf(lowerWords(path.Base(step.Pos.Path)), "health healthcheck readiness")
}

// hasUsers reports whether others depend on a product being up, as against a helper of the host.
func hasUsers(known *product.Product) bool { return known.Slow || known.Quorum || known.Data != "" }

// interruptsService reports whether an event ends an outage of something that has users.
func interruptsService(p *Pass, e *Event) bool {
	if !happensNormally(e) || !e.Starts() && e.Kind != effect.Reboot {
		return false
	}
	if known := e.Product(); known != nil && !hasUsers(known) {
		return false
	}
	if e.Product() == nil && (strings.HasSuffix(strings.ToLower(e.Service), "forwarder") || anyWordOf(lowerWords(e.Service), "client exporter collector shipper")) {
		return false
	}
	return e.Kind != effect.Start || slices.ContainsFunc(before(inPlay(p.About(e.Service), e.Step.Play), e), func(stop *Event) bool {
		return stop.Stops() && together(stop, e)
	})
}
