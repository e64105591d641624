package rules

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/results"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "tag-skips-prerequisite",
		Summary:  "A tag selects a task without the one that sets what it reads, or stops at a dynamic include.",
		Protects: Order,
		Severity: Error,
		Check: func(p *Pass) {
			for use := range flowOf(p).Uses() {
				checkSetterIsSelected(p, use)
			}
			checkTagsReachIncluded(p)
		},
	})
}

func hasTags(p *Pass) bool { return len(p.Tags)+len(p.SkipTags) > 0 }

// selections returns the --tags under which to judge a step: the given ones, or else each of its own in turn.
func selections(p *Pass, step *Step) (all [][]string) {
	if hasTags(p) {
		return [][]string{p.Tags}
	}
	for _, tag := range step.Tags() {
		if tag != "always" && !effect.Unknown(tag) && step.Handler == nil && step.SelectedBy([]string{tag}, nil) {
			all = append(all, []string{tag})
		}
	}
	return all
}

func checkSetterIsSelected(p *Pass, use simulate.Use) {
	if use.Name == use.Step.Register && use.Part == simulate.InVerdict {
		return
	}
	setters := flowOf(p).Before(use)
	if len(setters) == 0 || !hasTags(p) && slices.Equal(setters[0].Step.Tags(), use.Step.Tags()) && setters[0].Step.Via == use.Step.Via {
		return
	}
	for _, tags := range selections(p, use.Step) {
		if anyOf(setters, func(d *results.Definition) bool { return d.Step.SelectedBy(tags, p.SkipTags) }) {
			continue
		}
		if !use.Needed() || use.IsDeclared() || !logic.Possible(use.When()) {
			return
		}
		setter := setters[0].Step
		p.ReportOnce(setter.Pos.Path, Finding{
			Pos: use.Step.Pos, Hosts: use.Step.Play.Pattern, Cause: use.Name,
			Message: withTags(p, tags) + " this task runs and the one that sets " + use.Name + " does not, so it fails",
			Trace:   []Note{at(setter, "sets %s, and is left out", use.Name), {use.Pos, "reads it"}},
			Help:    "give the task that sets it the same tags, or `always` if it changes nothing",
			Doubts:  doubt.If(!hasTags(p) || simulate.IsOff(use.When()), doubt.MayNotRun),
		})
		return
	}
}

func checkTagsReachIncluded(p *Pass) {
	for include, inside := range flowOf(p).Includes() {
		for _, tags := range selections(p, include.Step) {
			byTag := anyOf(include.TagsKeptBack(), func(tag string) bool { return tag != "always" && slices.Contains(tags, tag) })
			if byTag && !anyOf(inside, func(step *Step) bool { return simulate.Selects(step.Tags(), tags, p.SkipTags) }) {
				p.ReportOnce(include.Pos.Path, Finding{
					Pos: include.Pos, Hosts: include.Step.Play.Pattern, Severity: Warning, Doubts: doubt.If(len(p.Tags) == 0, doubt.MayNotRun),
					Message: withTags(p, tags) + " this include runs and none of its tasks does, since they do not inherit its tags",
					Trace:   []Note{at(inside[0], "is left out")},
					Help:    "import the tasks instead, or pass the tags on with `apply`",
				})
				break
			}
		}
	}
}

func withTags(p *Pass, tags []string) string {
	if len(tags) == 0 {
		return "with --skip-tags " + strings.Join(p.SkipTags, ",")
	}
	return "with --tags " + strings.Join(tags, ",")
}
