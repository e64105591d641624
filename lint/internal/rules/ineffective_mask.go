package rules

import (
	"cmp"
	"slices"
	"sync"

	"github.com/interlock/interlock/lint/internal/doubt"
	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

func init() {
	register(&Rule{
		Name:            "ineffective-mask",
		Summary:         "A mask cannot hold, because the unit's own file is where the mask would go.",
		Protects:        Services,
		Severity:        Error,
		RestsOnItsTasks: true,
		Check:           checkMasks,
		CheckProject:    checkMasksAcrossPlaybooks,
	})
}

const maskHelp = "hold it down with service_masked, or install the unit in /usr/lib/systemd/system"

func checkMasks(p *Pass) {
	ledger := maskLedgerOf(p.Project)
	ledger.addUnitFiles(p.Timeline)
	for _, mask := range p.Of(effect.Mask) {
		events := p.About(mask.Service)
		earlier := last(before(events, mask), func(e *Event) bool { return isUnitFile(e) && e.Service == mask.Service && e.Meets(mask) })
		switch {
		case earlier == nil && anyOf(events, (*Event).ShadowsMask):
			// This playbook shows when the file is written, and it is not before the mask.
		case earlier == nil:
			ledger.addMask(unitMention{mask.Service, mask.Step.Pos, mask.Step.Play.Pattern, simulate.Groups(mask.On), p.Redact(mask.Service)})
		case earlier.ShadowsMask():
			reportBlockedMask(p, mask.Service, mask.Step.Pos, earlier.Step.Pos, p.Describe(mask), doubt.None)
		}
		later := first(after(events, mask), func(e *Event) bool {
			return (e.Kind == effect.Unmask || e.ShadowsMask() && e.Service == mask.Service) && e.Meets(mask)
		})
		if later != nil && later.Kind == effect.Write {
			p.Report(Finding{
				Pos: later.Step.Pos, Hosts: p.Describe(later), Cause: mask.Service,
				Message: "writing the unit file of " + mask.Service + " replaces its mask, so it can start again",
				Trace:   []Note{at(mask.Step, "masked here"), at(later.Step, "%s replaces the mask", later.Path)},
				Help:    maskHelp,
			})
		}
	}
}

func reportBlockedMask(p *Pass, service string, mask, write source.Pos, hosts string, doubts doubt.Set) {
	p.Report(Finding{
		Pos: mask, Hosts: hosts, Cause: service, Doubts: doubts, Help: maskHelp,
		Message: service + " cannot be masked: its unit file is in /etc/systemd/system, where the mask would go",
		Trace: []Note{
			{write, "the unit file is written to /etc/systemd/system"}, {mask, "systemd refuses the mask, and the service can still start"},
		},
	})
}

// checkMasksAcrossPlaybooks finds the masks whose unit another playbook installs.
func checkMasksAcrossPlaybooks(p *Pass) {
	ledger := maskLedgerOf(p.Project)
	// Walking every playbook is worth it only for a unit that some other file names.
	isNamedElsewhere := func(mask unitMention) bool {
		isOther := func(path string) bool { return path != mask.pos.Path }
		return effect.Unknown(mask.service) || anyOf(p.Project.Mentioning(effect.Family(mask.service)), isOther)
	}
	if !anyOf(ledger.masks, isNamedElsewhere) {
		return
	}
	for _, path := range p.Project.Playbooks {
		if !ledger.seen[path] {
			ledger.addUnitFiles(p.Project.Walk(path))
		}
	}
	slices.SortFunc(ledger.writes, byPlace)
	slices.SortFunc(ledger.masks, byPlace)
	for _, mask := range ledger.masks {
		for _, write := range ledger.writes {
			if write.service == mask.service && write.pos != mask.pos {
				shareNoGroup := len(write.groups) > 0 && allOf(mask.groups, func(group string) bool { return !slices.Contains(write.groups, group) })
				reportBlockedMask(p, mask.shown, mask.pos, write.pos, mask.pattern, doubt.If(shareNoGroup, doubt.GuessedLink))
			}
		}
	}
}

// maskLedger gathers masks and unit files from all playbooks.
type maskLedger struct {
	sync.Mutex
	masks, writes []unitMention
	seen          map[string]bool
}

type unitMention struct {
	service string
	pos     source.Pos
	pattern string
	groups  []string
	shown   string
}

func byPlace(a, b unitMention) int {
	return cmp.Or(cmp.Compare(a.pos.Path, b.pos.Path), a.pos.Line-b.pos.Line, cmp.Compare(a.service, b.service), cmp.Compare(a.pattern, b.pattern))
}

func maskLedgerOf(project *Project) *maskLedger {
	return once(project, "masks", func() *maskLedger { return &maskLedger{seen: map[string]bool{}} })
}

func (l *maskLedger) addMask(mask unitMention) {
	l.Lock()
	defer l.Unlock()
	l.masks = append(l.masks, mask)
}

func (l *maskLedger) addUnitFiles(t *simulate.Timeline) {
	l.Lock()
	defer l.Unlock()
	for path := range t.Files {
		l.seen[path] = true
	}
	for _, e := range t.Events {
		// A playbook that masks the unit itself has been judged with its conditions.
		masksIt := func(mask *Event) bool { return mask.Kind == effect.Mask && mask.Service == e.Service }
		if e.ShadowsMask() && !simulate.IsOff(e.When) && !anyOf(t.Events, masksIt) {
			l.writes = append(l.writes, unitMention{service: e.Service, pos: e.Step.Pos, groups: simulate.Groups(e.On)})
		}
	}
}
