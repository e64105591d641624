package state

import (
	"path"

	"github.com/interlock/interlock/lint/internal/effect"
)

func heldLaw() law {
	return law{
		begin: func(s *State) []*Fact { return beginAt(s.Of(effect.Mask, effect.Hold), nil) },
		concerns: func(s *State, f *Fact) [][]*Event {
			return [][]*Event{s.About(f.Subject), s.Of(effect.Unmask), s.Of(effect.Release)}
		},
		judge:  judgeHeld,
		unseen: unseenUndo,
	}
}

func judgeHeld(_ *State, f *Fact, e *Event) Turn {
	hold := f.Since
	switch {
	case !effect.SameService(e.Service, f.Subject) && !effect.IsAnyService(e.Service) && !effect.IsAnyService(f.Subject):
		return Turn{}
	case hold.Kind == effect.Mask:
		removesMask := e.Kind == effect.Remove && e.Unit != nil && path.Dir(e.Path) == "/etc/systemd/system"
		return ends(e.Kind == effect.Unmask || e.ShadowsMask() || removesMask)
	case e.Kind == effect.Release && e.Name != hold.Name && !effect.Unknown(e.Name+hold.Name):
		return inVain("this releases the hold " + e.Name + ", but the one that was placed is " + hold.Name)
	}
	return ends(e.Kind == effect.Release)
}

func disabledLaw() law {
	return law{
		begin:    func(s *State) []*Fact { return beginAt(s.Of(effect.Disable), nil) },
		concerns: func(s *State, f *Fact) [][]*Event { return [][]*Event{s.About(f.Subject)} },
		judge:    func(_ *State, _ *Fact, e *Event) Turn { return ends(e.Kind == effect.Enable) },
	}
}
