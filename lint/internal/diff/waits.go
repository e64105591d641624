package diff

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// waits picks out what holds the run until something is ready.
func waits(e *event) bool {
	if e.Kind == effect.Opaque || e.Kind == effect.Probe && !e.Remote {
		return e.Step.Retries && !e.Step.RetriesOnFailure // as against a download that is tried again
	}
	return e.Kind == effect.Wait || e.Kind == effect.Barrier || e.Kind != effect.Prompt && state.IsWait(e)
}

// isRetriedWork picks out a change that is tried until it succeeds, and is not named as a check.
func isRetriedWork(e *event) bool { return e.Step.Retries && e.Changes() && !state.IsCalledCheck(e) }

func waitsOrSleeps(e *event) bool { return waits(e) || e.Kind == effect.Sleep }

// takesTime picks out what is not done when its task is.
func takesTime(e *event) bool {
	return e.Starts() || e.Stops() || ofKind(effect.Restart, effect.Reload, effect.Reboot, effect.Join, effect.Bootstrap)(e)
}

// lostWaits reports the steps that were waited for, and no longer are.
func (c *comparison) lostWaits() {
	for _, wait := range c.old.Steps {
		fits := waits
		if !has(wait, waits) {
			fits = waitsOrSleeps
		}
		twin := c.old.twin(wait)
		if has(wait, waits) && twin != nil && has(twin, waits) && !wait.OnFailure() {
			if how := c.weakening(twin, lastWith(before(twin), takesTime)); how != "" {
				c.report(Wait, twin, "%s %s", quoted(twin), how)
			}
		}
		if !c.old.isNew(wait, fits) || wait.OnFailure() || twin != nil && c.isNoLongerUnderstood(wait, twin) || c.wentWithItsWork(wait) {
			continue
		}
		awaited, next := c.awaitedBy(wait)
		if awaited == nil || c.waitsByItself(awaited, twin) || !needsWait(wait, awaited, next) || c.stillWaits(wait, awaited, next, fits) {
			continue
		}
		if isNeededNext := next != nil && near(next, awaited) && has(next, mayNeedService); !isNeededNext && c.wentWithItsNeighbour(wait) {
			continue
		}
		why := unsureIf(simulate.IsOff(wait.When) && !simulate.IsOff(awaited.When), wasOff)
		switch {
		case twin != nil:
			c.report(Wait, twin, "%s no longer waits until it succeeds", quoted(twin))
			isNewProgram := has(twin, ofKind(effect.Opaque)) && c.now.isNew(twin, func(e *event) bool { return e.Tool == twin.Events[0].Tool })
			why = cmp.Or(why, unsureIf(isNewProgram, runsAnother), unsureIf(!slices.Contains(c.edits.Files, twin.Pos.Path), chosenFromAfar))
		case next != nil && near(next, awaited):
			c.report(Wait, next, "%s no longer waits after %s: %s is gone", quoted(next), quoted(awaited), quoted(wait))
		default:
			c.report(Wait, awaited, "nothing waits after %s any more: %s is gone", quoted(awaited), quoted(wait))
			why = cmp.Or(why, unsureIf(!awaited.Play.Rolls() && !c.wasWaitForStart(wait, awaited), nothingFollows))
		}
		c.doubtLast(cmp.Or(why, unsureIf(c.old.workGoneAround(wait) >= fewestInProcedure, wentWithOthers),
			unsureIf(twin == nil && has(wait, isRetriedWork), didOwnWork),
			unsureIf(twin == nil && !awaited.Play.Rolls() && keepsAnotherWait(awaited, next), otherWaitIsLeft)))
	}
}

// keepsAnotherWait reports whether a wait is written with the start before a step, and comes no later than the next, which may be nil.
func keepsAnotherWait(awaited, next *step) bool {
	start := awaited
	if earlier := lastWith(before(awaited), takesTime); !has(awaited, takesTime) && earlier != nil {
		start = earlier
	}
	return slices.ContainsFunc(after(start), func(s *step) bool {
		return has(s, waits) && near(s, awaited) && (next == nil || s.Index <= next.Index)
	})
}

// wasWaitForStart reports whether an old step asked if a start that was written with it had succeeded.
func (c *comparison) wasWaitForStart(wait, awaited *step) bool {
	comesUp := func(e *event) bool { return takesTime(e) && !e.Stops() }
	return has(wait, waits) && has(awaited, comesUp) && near(wait, cmp.Or(c.now.twin(awaited), awaited)) && !c.wentWithItsFile(wait)
}

// wentWithItsWork reports whether what a wait was for is gone too: its own change, its service, or a job in the background.
func (c *comparison) wentWithItsWork(wait *step) bool {
	if c.old.twin(wait) != nil {
		return false
	}
	isInBackground := func(e *event) bool { return e.Hasty }
	wasForItself := has(wait, ofKind(effect.Wait)) && has(wait, changes) || has(wait, ofKind(effect.Reboot)) && !has(wait, waits)
	return wasForItself || has(wait, c.asksRetired) || slices.ContainsFunc(wait.Reads, func(read simulate.Read) bool {
		if read.Result == nil || read.Result.Step.Skip != simulate.NotSkipped || !has(read.Result.Step, isInBackground) {
			return false
		}
		job := c.old.twin(read.Result.Step)
		return job == nil || !has(job, isInBackground)
	})
}

// asksRetired reports whether an old event is about a service that the old run started, and the new one does not.
func (c *comparison) asksRetired(wait *event) bool {
	startsIt := func(e *event) bool {
		return e.Starts() && (serves(e, wait) || waits(wait) && effect.IsNamedAfter(wait.Step.Name, e.Service))
	}
	return slices.ContainsFunc(c.old.Events, func(start *event) bool {
		return startsIt(start) && !slices.ContainsFunc(c.now.Events, func(e *event) bool { return e.Starts() && (serves(e, wait) || sameService(e.Service, start.Service)) })
	})
}

// wentWithItsNeighbour reports whether a pause has gone with the task before it, or a wait for a file with the work on that.
func (c *comparison) wentWithItsNeighbour(wait *step) bool {
	if file := find(wait, func(e *event) bool { return e.Kind == effect.Wait && e.Path != "" }); file != nil {
		work := firstWith(after(wait), func(e *event) bool { return e.Path == file.Path && e.Changes() })
		return work != nil && c.old.twin(work) == nil
	}
	earlier := before(wait)
	if has(wait, waits) || len(earlier) == 0 {
		return false
	}
	last := earlier[len(earlier)-1]
	wasForIt := has(last, changes) && !has(last, takesTime) || c.wentWithItsFile(wait)
	return wasForIt && last.Pos.Path == wait.Pos.Path && c.old.twin(last) == nil
}

// waitsByItself reports whether a step, or what its wait has become, now returns only when it is done. The second may be nil.
func (c *comparison) waitsByItself(awaited, formerWait *step) bool {
	returnsWhenDone := func(e *event) bool { return e.Awaited }
	// A request that had the server wait, and was retried all the same, needed its retries.
	isAwaitedWork := func(e *event) bool { return e.Awaited && e.Kind != effect.Probe }
	isRetriedCheck := c.now.twin(awaited) == nil && has(awaited, ofKind(effect.Opaque, effect.Use, effect.Probe)) &&
		awaited.Retries && effect.HasAnyWord(awaited.Name, "wait waiting")
	return isRetriedCheck || c.now.isNew(awaited, returnsWhenDone) || formerWait != nil && (has(formerWait, isAwaitedWork) || c.now.isNew(formerWait, returnsWhenDone))
}

// needsWait reports whether something still needs time where a wait stood. A service manager's stop takes its own.
func needsWait(wait, awaited, next *step) bool {
	isManagedStop := func(e *event) bool { return e.Stops() && !e.Hasty && e.Runtime == effect.System }
	interruptsAnother := next != nil && has(next, func(e *event) bool {
		isStopped := has(awaited, func(stop *event) bool { return sameService(stop.Service, e.Service) })
		return ofKind(effect.Restart, effect.Reboot)(e) && !isStopped
	})
	if has(wait, func(e *event) bool { return e.Gone }) && has(awaited, isManagedStop) && !interruptsAnother {
		return false
	}
	return has(awaited, takesTime) || has(awaited, ofKind(effect.Opaque, effect.Use, effect.Install)) || next != nil && has(next, mayNeedService)
}

// isNoLongerUnderstood recognises a script that was read command by command, and now is not.
func (c *comparison) isNoLongerUnderstood(old, now *step) bool {
	return len(old.Events) > 1 && len(now.Events) == 1 && now.Events[0].Kind == effect.Opaque && c.sameDefinition(old, now)
}

// awaitedBy returns the steps of the new run that an old wait stood between.
// The first is nil if it has gone too, and the second if nothing followed.
func (c *comparison) awaitedBy(wait *step) (awaited, next *step) {
	earlier := before(wait)
	previous := lastWith(earlier, func(e *event) bool { return e.Changes() && !waits(e) })
	if start := lastWith(earlier, takesTime); start != nil && (near(start, wait) || start.Handler != nil && start == previous) {
		previous = start
	}
	if wait.Handler != nil && previous != nil && previous.Handler == nil {
		return nil, nil
	}
	following := c.old.twin(wait)
	if later := firstWith(after(wait), func(e *event) bool { return e.Changes() || mayNeedService(e) }); later != nil && following == nil {
		following = c.old.twin(later)
		if following == nil && near(later, wait) && (previous == nil || !has(previous, takesTime)) {
			return nil, nil // it went with what it was there for
		}
	}
	switch {
	case previous != nil && (near(previous, wait) || previous.Handler != nil || following != nil && following.Pos.Path == wait.Pos.Path):
		return c.old.twin(previous), following
	case following != nil && following.Pos.Path == wait.Pos.Path && following.Index > 0:
		return c.now.Steps[following.Index-1], following
	}
	return nil, nil
}

// stillWaits looks for a new wait anywhere near, or for the same one again before the next step.
func (c *comparison) stillWaits(wait, awaited, next *step, fits func(*event) bool) bool {
	for _, s := range c.now.Steps[awaited.Index+1:] {
		isSame := c.now.traitsOf(s).effects != "" && c.sameEffects(wait, s)
		isInTime := next == nil && s.Play == awaited.Play || next != nil && s.Index <= next.Index
		if isInTime && has(s, fits) && isSame || (isInTime || s.Play == awaited.Play && near(s, awaited)) && c.replaces(s, fits) {
			return true
		}
	}
	return false
}

// replaces reports whether a step of the new run may stand in for a safety step: it is a new one of its kind, or cannot be seen into.
func (c *comparison) replaces(s *step, fits func(*event) bool) bool {
	return c.now.isNew(s, fits) || c.now.isNewAndUnseen(s)
}
