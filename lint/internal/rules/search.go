package rules

import (
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/state"
)

// Searches in lists of events, which nearly every rule needs.
var (
	first, last            = simulate.First, simulate.Last
	after, before, between = simulate.After, simulate.Before, simulate.Between
	inPlay, inOneRun       = simulate.InPlay, state.InOneRun
)

// inRunOf is the test of whether an event can happen in the same run as this one.
func inRunOf(e *Event) func(*Event) bool {
	return func(other *Event) bool { return inOneRun(e, other) }
}

func isKind(e *Event, kinds ...effect.Kind) bool { return slices.Contains(kinds, e.Kind) }

func anyOf[T any](list []T, fits func(T) bool) bool { return slices.ContainsFunc(list, fits) }

// allOf is false for an empty list.
func allOf[T any](list []T, fits func(T) bool) bool {
	return len(list) > 0 && !anyOf(list, func(item T) bool { return !fits(item) })
}

// those returns the items that fit, in a list of their own.
func those[T any](list []T, fits func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !fits(item) })
}

func namesOf[T any](list []T, name func(T) string) (names []string) {
	for _, item := range list {
		names = append(names, name(item))
	}
	return names
}
