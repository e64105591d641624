package main

import (
	"context"

	"github.com/interlock/interlock/modules/internal/unit"
	"github.com/interlock/interlock/modules/spec"
)

func (s survey) units(ctx context.Context) error {
	names, err := unit.Held()
	if err != nil || len(names) == 0 {
		return err
	}
	systemd, unreachable := unit.Connect(ctx)
	if unreachable == nil {
		defer systemd.Close()
	}
	for _, name := range names {
		record, err := unit.Load(name)
		if err != nil {
			s.unreadable(err)
			continue
		}
		holds := s.wanted(record.Holds)
		if len(holds) == 0 {
			continue
		}
		var leaks []string
		if err = unreachable; err == nil {
			leaks, err = systemd.Leaks(ctx, record)
		}
		if err != nil {
			leaks = append(leaks, "cannot tell whether the unit is held down: "+err.Error())
		}
		s.add(spec.HeldThing{
			Kind: record.Kind, Subject: name, RecordPath: unit.Store.Path(name), Triggers: record.State.TriggerNames(),
		}, holds, leaks)
	}
	return nil
}
