package entity

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/parallel"
)

// MayBeWatched reports whether something watches the file of a link: a path unit, or its reader.
func (w *World) MayBeWatched(write *Event, link Link) bool {
	if slices.ContainsFunc(w.files.pathUnits, func(unit *Event) bool {
		return unit.Meets(write) && slices.ContainsFunc(unit.Unit.Watches, func(watched string) bool { return effect.Under(write.Path, watched) })
	}) {
		return true
	}
	owner, _ := product.OfPath(write.Path)
	reader := cmp.Or(product.OfService(link.Service), owner)
	if reader == nil || write.Kind != effect.Write || !link.Reloadable {
		return false
	}
	turnsItOn := func(e *Event) bool { return e.Product() == reader && e.Meets(write) && holds(e, reader.Watch.Switch) }
	return reader.Watch.Always || holds(write, reader.Watch.Text) || reader.Watch.Switch != "" && slices.ContainsFunc(w.Of(effect.Write), turnsItOn)
}

var watchPatterns parallel.Memo[string, *regexp.Regexp]

// holds reports whether a written file has a pattern outside its comments. None has the empty one.
func holds(write *Event, pattern string) bool {
	return pattern != "" && watchPatterns.Get(pattern, func() *regexp.Regexp { return regexp.MustCompile(pattern) }).
		MatchString(comment.ReplaceAllString(write.Content().Text, ""))
}
