package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/intent"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/source"
)

func init() {
	register(&Rule{
		Name:     "scaleup-skips-prerequisites",
		Summary:  "The project has a prerequisites playbook or role that a scale-up's new hosts never get.",
		Protects: Inventories,
		Severity: Error,
		Check:    checkScaleUpPrerequisites,
	})
}

func checkScaleUpPrerequisites(p *Pass) {
	s := scaleUpOf(p)
	if s == nil || !anyOf(s.symbolic.Events, altersHost) {
		return
	}
	candidates := prerequisitesNear(p.Project, p.Path)
	if len(candidates) == 0 {
		return
	}
	ranOnNew := s.placesRunOnNewHosts(p.Project)
	var missed *Step
	for _, path := range candidates {
		if ranOnNew[source.Pos{Path: path}] {
			return
		}
		if slices.Contains(p.Project.Playbooks, path) {
			if missed = mostlyMissed(p.Project.Walk(path).Events, ranOnNew); missed == nil {
				return
			}
		}
	}
	name, plays := filepath.Base(candidates[0]), s.symbolic.Plays
	lacksTasks := plays[len(plays)-1].Incomplete || anyOf(s.symbolic.Steps, func(step *Step) bool { return step.Unresolved && step.Role == nil })
	usesLimit := len(s.groups) == 0 // hosts that are picked with --limit can get it the same way
	finding := Finding{
		Pos: entry(s.play), Hosts: s.names(), Doubts: doubt.If(usesLimit, doubt.LeftToOperator) | doubt.If(lacksTasks, doubt.UnseenCure),
		Message: "new hosts join the cluster without " + name,
		Help:    "run " + name + " on the new hosts before they join",
	}
	if missed != nil {
		finding.Trace = []Note{at(missed, "a prerequisite that the scale-up never runs on them")}
	}
	finding.Trace = append(finding.Trace, Note{s.play.Pos, "the scale-up works on the new hosts here"})
	p.Report(finding)
}

// placesRunOnNewHosts returns the tasks that the new hosts get and, as places with no line, their playbooks and roles.
func (s *scaleUp) placesRunOnNewHosts(project *Project) map[source.Pos]bool {
	ran, noInventory := map[source.Pos]bool{}, &Pass{Project: project}
	for _, step := range s.symbolic.Steps {
		if logic.Possible(s.onHosts(noInventory, step.When, true)) {
			ran[step.Pos] = true
			// Whoever imports the playbook has chosen which of its parts apply.
			if anyOf(step.Events, altersHost) {
				for _, pos := range append([]source.Pos{step.Play.Pos}, step.Play.Imports...) {
					ran[source.Pos{Path: pos.Path}] = true
				}
			}
			for role := step.Role; role != nil; role = role.Parent {
				ran[source.Pos{Path: role.Dir}] = true
			}
		}
	}
	return ran
}

// mostlyMissed returns a change that the new hosts do not get, unless they get most.
func mostlyMissed(prerequisites []*Event, ranOnNew map[source.Pos]bool) (missed *Step) {
	balance := 0
	for _, e := range prerequisites {
		switch {
		case !e.Changes() || e.Local:
		case ranOnNew[e.Step.Pos]:
			balance--
		default:
			if balance++; missed == nil || missed.Role == nil && altersHost(e) && e.Step.Role != nil {
				missed = e.Step
			}
		}
	}
	if balance <= 0 {
		return nil
	}
	return missed
}

// prerequisitesNear returns the prerequisites playbooks in the nearest folder
// at or above a playbook's that has any; failing those, such roles.
func prerequisitesNear(project *Project, playbook string) (found []string) {
	isOne := func(path string) bool {
		if declared, ok := project.Declared.Intents[path]; ok {
			return intent.Named(declared) == intent.Prerequisites
		}
		return intent.OfPath(path) == intent.Prerequisites
	}
	for dir := filepath.Dir(playbook); dir != filepath.Dir(dir) && found == nil; dir = filepath.Dir(dir) {
		for _, path := range project.Playbooks {
			below, ok := strings.CutPrefix(path, dir+"/")
			// One in another folder belongs to another platform, unless that is the only place for playbooks.
			if _, declared := project.Declared.Intents[path]; ok && isOne(path) &&
				(!strings.Contains(below, "/") || declared || dir == filepath.Dir(playbook) && strings.Count(below, "/") == 1) {
				found = append(found, path)
			}
		}
	}
	if found != nil {
		return found
	}
	return those(project.Roles, isOne)
}
