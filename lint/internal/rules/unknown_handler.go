package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/nearest"
	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func init() {
	register(&Rule{
		Name:     "unknown-handler",
		Summary:  "A notify names no handler of its play.",
		Protects: Handlers,
		Severity: Error,
		Check:    checkNotifications,
	})
}

// manyMissing is how many unknown names show that a play lacks a whole role, which is one mistake.
const manyMissing = 3

var misses = map[simulate.Miss]struct{ why, help string }{
	simulate.NameNeedsHost:    {"this handler's name reads a host's variable, and names are rendered for no host", "give the handler a fixed name"},
	simulate.TopicNotRendered: {"a template under `listen` is never rendered", "write the topic out"},
	simulate.NameOfImport:     {"this imports handlers, and is none itself", "use `include_tasks`, or notify the imported tasks by their own names"},
	simulate.LoadedLater: {
		"this handler exists only once its role has been included, which is later", "use `import_role`, or include the role before this task",
	},
}

func checkNotifications(p *Pass) {
	for _, play := range p.Plays {
		// A name that is like no other is one finding, however many tasks notify it.
		var lacking []Finding
		for _, step := range play.Steps {
			for _, n := range step.Notifies {
				f, misspelt, unknown := unknownHandler(p, n)
				i := slices.IndexFunc(lacking, func(other Finding) bool { return other.Cause == n.Name && other.Doubts == f.Doubts })
				switch {
				case !unknown:
				case misspelt:
					p.Report(f)
				case i < 0:
					lacking = append(lacking, f)
				case !anyOf(lacking[i].Trace, func(note Note) bool { return note.Pos == step.Pos }):
					lacking[i].Trace = append(lacking[i].Trace, at(step, "notifies it too"))
				}
			}
		}
		reportLackingHandlers(p, play, lacking)
	}
	// A wrong name is one also where this run sends nothing.
	for _, step := range slices.Concat(p.Steps, p.Skipped) {
		for _, n := range step.Unsent() {
			if len(n.Handlers) > 0 || slices.Contains(p.Project.Handlers(), n.Name) {
				continue
			}
			if f, _, unknown := unknownHandler(p, n); unknown {
				f.Message, _, _ = strings.Cut(f.Message, ", so ")
				f.Doubts |= doubt.If(len(slipsFor(n.Name, handlerNames(step.Play))) == 0, doubt.MayNotRun)
				p.Report(f)
			}
		}
	}
}

func reportLackingHandlers(p *Pass, play *simulate.Play, lacking []Finding) {
	for len(lacking) > 0 {
		doubts := lacking[0].Doubts
		isAlike := func(f Finding) bool { return f.Doubts == doubts }
		alike := those(lacking, isAlike)
		lacking = slices.DeleteFunc(lacking, isAlike)
		if len(alike) >= manyMissing {
			whole := alike[0]
			whole.Cause, whole.Trace = "", []Note{{play.Pos, "the play"}}
			whole.Message = fmt.Sprintf("the play lacks %d handlers that its tasks notify, so they fail when they change something", len(alike))
			for _, f := range alike {
				notifier := slices.IndexFunc(f.Trace, func(note Note) bool { return note != whole.Trace[0] })
				whole.Trace = append(whole.Trace, f.Trace[notifier])
			}
			alike = []Finding{whole}
		}
		for _, f := range alike {
			p.Report(f)
		}
	}
}

func unknownHandler(p *Pass, n *simulate.Notification) (f Finding, misspelt, unknown bool) {
	play := n.Step.Play
	mayRenderToIt := func(h *simulate.Handler) bool { return effect.Unknown(h.Name) && mayBe(n.Name)(h.Name) }
	if len(n.Handlers) > 0 || effect.Unknown(n.Name) || anyOf(play.Handlers, mayRenderToIt) {
		return f, false, false
	}
	elsewhere := anyOf(p.Project.Handlers(), mayBe(n.Name))
	if p.Standalone && slices.Contains(p.Project.Handlers(), unqualified(n.Name)) {
		return f, false, false // the play that runs the role can have it
	}
	names := handlerNames(play)
	slips := slipsFor(n.Name, names)
	f = Finding{
		Pos: n.Pos, Hosts: play.Pattern, Cause: n.Name,
		Message: fmt.Sprintf("no handler of this play answers to %q, so the task fails when it changes something", n.Name),
		Trace:   []Note{{play.Pos, "the play"}, at(n.Step, "notifies %q", n.Name)},
		Help:    "define the handler in this play, or add the role that has it",
		Doubts:  doubt.If(!play.ErrorOnMissingHandler, doubt.Deliberate),
	}
	if p.Standalone {
		f.Message = strings.Replace(f.Message, "this play", "the project", 1)
		f.Trace, f.Help = f.Trace[1:], "define the handler"
	}
	if !play.ErrorOnMissingHandler {
		f.Message = strings.Replace(f.Message, "the task fails when it changes something", "nothing runs when the task changes something", 1)
	}
	if miss, meant := n.Missed(); miss != simulate.NoMiss {
		f.Trace, f.Help = append(f.Trace, Note{meant.Pos, misses[miss].why}), misses[miss].help
		return f, true, true
	}
	suggestion := cmp.Or(nearest.Name(n.Name, slips), nearest.Name(n.Name, names))
	if suggestion != "" {
		f.Help = fmt.Sprintf("did you mean %q?", suggestion)
	}
	if !p.Standalone && n.Step.Role != nil && !elsewhere && len(slips) > 0 {
		f.Trace = f.Trace[1:] // it is wrong in every play
	}
	if len(slips) == 1 && !n.Templated() && !elsewhere {
		f.Fix = Fix{Kind: CorrectNotify, At: n.Pos, Text: slips[0], Harm: harmOfCorrection(p, n, slips[0])}
	}
	isMisspelt, isNear := len(slips) > 0, suggestion != ""
	isNewToProject := func() bool {
		return once(p.Project, "no slip for "+n.Name, func() bool { return len(slipsFor(n.Name, p.Project.Handlers())) == 0 })
	}
	lacksItsRole := func(step *Step) bool {
		return step.Unresolved && effect.HasAnyWord(p.MissingRole(step), strings.ToLower(n.Name))
	}
	// A role that was not loaded may have any handler, but hardly one so like a handler of ours.
	unseen := play.Incomplete && (!p.LacksOnlyTasks() || !isNear) && (anyOf(p.Steps, lacksItsRole) || !isMisspelt && isNewToProject())
	// A role with no handlers at all leaves them to its user, as do the parts of a playbook.
	leftToUser := p.Standalone && (len(names) == 0 || n.Step.Role == nil || isLooseFile(p)) && !isNear && isNewToProject()
	fitsOtherValue := isNear && n.MayDiffer && anyOf(names, func(name string) bool { return mayBe(name)(n.Written) })
	f.Doubts |= doubt.If(unseen || n.Templated() && !isNear, doubt.UnseenCure) | doubt.If(fitsOtherValue, doubt.PartialCure) |
		doubt.If(leftToUser, doubt.UnknownPlay) |
		doubt.If(elsewhere && (n.Step.Guessed() || isOptIn(n.Step)), doubt.MayNotRun)
	return f, isNear, true
}

// handlerNames returns the names and topics that the handlers of a play answer to.
func handlerNames(play *simulate.Play) (names []string) {
	for _, handler := range play.Handlers {
		names = append(append(names, handler.Name), handler.Listen...)
	}
	return names
}

// slipsFor returns the names that differ from one only in case, punctuation or one letter.
func slipsFor(name string, names []string) (slips []string) {
	a := squeezed(name)
	for _, other := range names {
		b := squeezed(other)
		if other != name && (a == b || differByALetter(a, b)) && !slices.Contains(slips, other) {
			slips = append(slips, other)
		}
	}
	return slips
}

// squeezed is a handler's name without its case, punctuation and spaces.
func squeezed(name string) string { return strings.ReplaceAll(bare(name), " ", "") }

func unqualified(notified string) string {
	if _, name, qualified := strings.Cut(notified, " : "); qualified {
		return name
	}
	return notified
}

// mayBe returns a test of whether a handler's name, which may be a template, can come out as the notified one.
func mayBe(notified string) func(name string) bool {
	notified = unqualified(notified)
	return func(name string) bool {
		prefix, rest, templated := strings.Cut(name, "{{")
		if end := strings.LastIndex(rest, "}}"); templated && end >= 0 {
			return strings.HasPrefix(notified, prefix) && strings.HasSuffix(notified, rest[end+2:])
		}
		return name == notified
	}
}
