package inventory

import (
	"io"
	"slices"
	"testing"

	"github.com/interlock/interlock/lint/internal/source"
)

func FuzzINI(f *testing.F) {
	f.Add(sampleINI)
	f.Add("[::1]:22 a=\"[1, {'b': (2.5, '\\x41')}]\" c=0x1f\n[ungrouped:vars]\nd={1, r'2'} # e\nansible_group_priority=3")
	f.Add("[${g}]\n{% for h in hs %}\n{{ h }} a=${b} {{ c }}\n{% endfor %}\n[p:children]\n%{ if x }q%{ endif }")
	files := source.NewFiles()
	f.Fuzz(func(t *testing.T, text string) {
		holdsHostLines(text, true)
		b := newBuilder(files)
		b.rangeHosts = MaxRangeHosts - 500 // Large ranges only slow the search.
		b.readINI("hosts", text)
		inv := b.finish()
		must(t, inv.WriteJSON(io.Discard))
		expect(t, "hosts in all", len(inv.Members(All)), len(inv.Hosts))
		for _, h := range inv.Hosts {
			for _, group := range inv.GroupsOf(h) {
				expect(t, h.Name+" in "+group, inv.MemberSet(group).Has(h.Index), true)
			}
		}
		if b.failure != nil && b.failure.Pos.Line < 1 {
			t.Errorf("%q has no line", b.failure.Message)
		}
	})
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"web:&site:!db[0]", "web[1:],~d.*", "*[!a-c]?", "[::1]:22", "db[-1] localhost"} {
		f.Add(seed)
	}
	b := newBuilder(source.NewFiles())
	b.readINI("hosts", sampleINI)
	inv := b.finish()
	f.Fuzz(func(t *testing.T, pattern string) {
		hosts, err := inv.Match(pattern)
		if err != nil {
			return
		}
		expect(t, "distinct hosts", SetOf(hosts).Len(), len(hosts))
		terms, _ := ParsePattern(pattern)
		for _, term := range terms {
			for _, h := range hosts {
				if named := slices.Contains(inv.MatchTerm(term), h); term.Op != Union && named != (term.Op == Intersect) {
					t.Errorf("%s is selected in spite of %q", h.Name, term.text)
				}
			}
		}
	})
}
