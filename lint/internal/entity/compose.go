package entity

import (
	"path"
	"slices"

	"github.com/interlock/interlock/lint/internal/effect"
)

// byComposeFile links a Compose file to the project that the tasks beside it run.
func (w *World) byComposeFile(write *Event) []Link {
	return oneOf(w.projectOf(write), Link{Evidence: Defines})
}

// projectOf returns the names by which the run may know the project of a Compose file, or nil if Compose never runs it.
func (w *World) projectOf(write *Event) (names []string) {
	for _, e := range w.files.composing {
		isNamed := e.Service == effect.ProjectIn(path.Dir(write.Path)) || slices.Contains(write.Compose.Containers, e.Service)
		if (isNamed || e.Step.WrittenWith(write.Step)) && (e.Starts() || e.Kind == effect.Stop) && e.Meets(write) {
			names = appendNew(names, e.Service)
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return w.runsAt(write, name) }) {
		return nil
	}
	return appendNew(names, write.Compose.Containers...)
}
