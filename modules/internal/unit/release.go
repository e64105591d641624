package unit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

// Release takes a hold off units, frees those that have no other, and starts
// them if asked to. The names come from [Systemd.Resolve], and the caller
// holds the lock of [Store].
func (s *Systemd) Release(ctx context.Context, task *module.Task, names []string, options spec.HoldOptions, start bool) ([]spec.MaskedUnit, error) {
	var plans []release
	var refusals error
	for _, name := range names {
		plan, err := s.planRelease(ctx, task, name, options)
		plans, refusals = append(plans, plan), errors.Join(refusals, err)
	}
	if refusals != nil {
		return nil, refusals
	}

	var subjects []subject
	var toStart []string
	var unstartable error
	for i, plan := range plans {
		subjects = append(subjects, plan.subject)
		obstacle := s.obstacle(plan.Record, plans)
		switch {
		case obstacle != "" && start:
			unstartable = errors.Join(unstartable, fmt.Errorf("hold %s is off %s, but it cannot be started: %s", options.Hold, plan.Subject, obstacle))
		case obstacle != "":
			task.Warn("%s stays down: %s", plan.Subject, obstacle)
		case start:
			plans[i].toStart = unitsToStart(task, plan.subject)
			toStart = append(toStart, plans[i].toStart...)
		}
		if plan.needed || len(plans[i].toStart) > 0 {
			task.Changed()
			task.Diff(plan.Subject, plan.before, diffText(plan.Record, plans[i].willRun(), len(plan.Holds) > 0))
		}
	}
	if task.CheckMode {
		var units []spec.MaskedUnit
		for _, plan := range plans {
			unit := s.summary(plan.subject)
			unit.Active = plan.willRun()
			units = append(units, unit)
		}
		return units, unstartable
	}
	starts, err := s.free(ctx, task, plans, toStart, options.Force)
	if starts == nil && err != nil {
		return nil, err
	}
	err = errors.Join(err, s.awaitStarts(ctx, starts), unstartable)
	return s.summaries(ctx, subjects), err
}

// release is a subject whose record has lost the hold, not yet saved.
type release struct {
	subject
	before  string
	needed  bool
	toStart []string
}

func (r release) willRun() bool { return r.running() || len(r.toStart) > 0 }

func (s *Systemd) planRelease(ctx context.Context, task *module.Task, name string, options spec.HoldOptions) (release, error) {
	record, err := Load(name)
	lost := errors.Is(err, errRecordLost)
	if err != nil && (!options.Force || !lost) {
		return release{}, err
	}
	if err := record.CheckRelease(options, ""); err != nil {
		if !task.CheckMode || record.Has(options.Hold) {
			return release{}, err
		}
		// The tasks that would place the hold and meet the requirement have not run either.
		task.Warn("unless an earlier task changes that, a real run fails here: %v", err)
	}
	var plan release
	if plan.subject, err = s.observe(ctx, record); err != nil {
		return plan, err
	}
	plan.before = diffText(record, plan.running(), len(s.startable(plan.subject)) == 0)
	plan.needed = record.Release(options.Hold) || lost
	if lost {
		task.Warn("the record of %s was lost, so its sockets, timers and paths are freed but not started", name)
	}
	return plan, nil
}

// obstacle says what will still keep a unit down after the plans, or returns "".
func (s *Systemd) obstacle(record *Record, plans []release) string {
	if len(record.Holds) > 0 {
		return "it is still held by " + strings.Join(record.Names(), ", ")
	}
	// A record that cannot be read shows when systemd refuses the start.
	others, _ := Store.List()
	for _, other := range others {
		if i := slices.IndexFunc(plans, func(plan release) bool { return plan.Subject == other.Subject }); i >= 0 {
			other = plans[i].Record
		}
		covers := other.Subject == templateOf(record.Subject) || slices.Contains(blockedUnits(other), record.Subject)
		if covers && len(other.Holds) > 0 {
			return fmt.Sprintf("it is still held with %s, by %s", other.Subject, strings.Join(other.Names(), ", "))
		}
	}
	if mask := s.foreignMask(record); mask != "" {
		return "someone else's mask, " + mask + ", is left in place"
	}
	return ""
}

func unitsToStart(task *module.Task, u subject) []string {
	names := []string{u.Subject}
	if isTemplate(u.Subject) {
		names = slices.Clone(u.State.Instances)
		if len(names) == 0 && !u.running() {
			task.Warn("no instance of %s is known to have run before the hold, so none is started", u.Subject)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(u.members, func(unit status) bool { return unit.name == name && unit.steady() })
	})
}

// free carries out the plans. The records go last, so that a rerun still
// knows what to restore; once they have, the starts are not nil.
func (s *Systemd) free(ctx context.Context, task *module.Task, plans []release, toStart []string, force bool) ([]starting, error) {
	needed := slices.DeleteFunc(slices.Clone(plans), func(plan release) bool { return !plan.needed })
	for _, plan := range needed {
		update := writeDropIns
		if len(plan.Holds) == 0 {
			update = removeFiles
		}
		if err := update(plan.Record); err != nil {
			return nil, fmt.Errorf("releasing %s: %w", plan.Subject, err)
		}
	}
	if len(needed) > 0 {
		if err := s.reload(ctx); err != nil {
			return nil, err
		}
	}
	// A path or a timer may wake a service at once, and its socket could then not start.
	for _, sockets := range []bool{true, false} {
		for _, plan := range needed {
			if len(plan.Holds) > 0 {
				continue
			}
			if err := s.restoreTriggers(ctx, task, plan.Record, plans, sockets); err != nil && force {
				task.Warn("%v", err)
			} else if err != nil {
				return nil, fmt.Errorf("%s is free, but its record stays until its triggers are back (rerun, or give up with force: true): %w", plan.Subject, err)
			}
		}
	}
	// Only now that they are not masked does systemd know their order.
	units, err := s.statuses(ctx, toStart)
	if err != nil {
		return nil, err
	}
	starts := []starting{}
	var refused error
	for _, unit := range ordered(units, "After") {
		if start, err := s.requestStart(ctx, unit.name); err != nil {
			refused = errors.Join(refused, err)
		} else {
			starts = append(starts, start)
		}
	}
	if ctx.Err() != nil && refused != nil {
		return nil, refused
	}
	for _, plan := range needed {
		if err := Store.Save(plan.Record); err != nil {
			return nil, err
		}
	}
	return starts, refused
}

// restoreTriggers starts the sockets that were active, or the other triggers.
func (s *Systemd) restoreTriggers(ctx context.Context, task *module.Task, record *Record, plans []release, sockets bool) error {
	u, err := s.observe(ctx, record)
	if err != nil {
		return err
	}
	var starts []starting
	for i, trigger := range u.triggers {
		if (path.Ext(trigger.name) == ".socket") != sockets || !record.State.Triggers[i].WasActive || trigger.steady() {
			continue
		}
		if obstacle := s.triggerObstacle(u, trigger, plans); obstacle != "" {
			task.Warn("%s was active before the hold on %s, and is not started again: %s", trigger.name, record.Subject, obstacle)
			continue
		}
		start, err := s.requestStart(ctx, trigger.name)
		if err != nil {
			return err
		}
		starts = append(starts, start)
	}
	return s.awaitStarts(ctx, starts)
}

// triggerObstacle says why systemd would refuse to start a trigger, or returns "".
func (s *Systemd) triggerObstacle(u subject, trigger status, plans []release) string {
	if obstacle := s.obstacle(Store.Empty(trigger.name), plans); obstacle != "" {
		return obstacle
	}
	for _, unit := range []status{trigger, u.members[0]} {
		if unit.loadState != "loaded" {
			return unit.name + " is " + unit.loadState
		}
	}
	if path.Ext(trigger.name) == ".socket" && !trigger.running() && !isTemplate(u.Subject) && u.running() {
		return "its service already runs"
	}
	return ""
}
