package entity

import (
	"regexp"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/parallel"
)

var (
	watchSwitches parallel.Memo[string, *regexp.Regexp]
	// targetList is how a file for Prometheus's file_sd_configs begins an entry.
	targetList = regexp.MustCompile(`(?m)^(?:- |  )targets:`)
)

// MayBeWatched reports whether the project has something watch a file: a path unit, or its reader, by a switch.
func (w *World) MayBeWatched(write *Event) bool {
	if slices.ContainsFunc(w.files.pathUnits, func(unit *Event) bool {
		return unit.Meets(write) && slices.ContainsFunc(unit.Unit.Watches, func(watched string) bool { return effect.Under(write.Path, watched) })
	}) {
		return true
	}
	owner, role := product.OfPath(write.Path)
	switch {
	case role != product.Config || write.Kind != effect.Write || !owner.ReloadTakesUp(write.Path):
		return false
	case owner.Name == "prometheus":
		return targetList.MatchString(write.Content().Text)
	case owner.WatchSwitch == "":
		return false
	}
	turnsOn := watchSwitches.Get(owner.WatchSwitch, func() *regexp.Regexp { return regexp.MustCompile(owner.WatchSwitch) })
	return slices.ContainsFunc(w.Of(effect.Write), func(e *Event) bool {
		return e.Product() == owner && e.Meets(write) && turnsOn.MatchString(comment.ReplaceAllString(e.Content().Text, ""))
	})
}
