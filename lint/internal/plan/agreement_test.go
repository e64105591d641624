package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/simulate"
	"github.com/interlock/interlock/lint/internal/source"
)

// On every case of stale-service, the page ends with a service stale if lint says so by default, and only if it does with --strict.
func TestPlanAndLintAgreeOnWhatIsStale(t *testing.T) {
	archive, err := txtar.ParseFile("../rules/testdata/stale-service.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	if err := txtar.Write(archive, root); err != nil {
		t.Fatal(err)
	}
	playbooks, _ := filepath.Glob(root + "/*/site.yml")
	drawnInAll := 0
	for _, playbook := range playbooks {
		dir := filepath.Dir(playbook)
		if err := os.Mkdir(dir+"/.git", 0o755); err != nil {
			t.Fatal(err)
		}
		planned, err := check.Plan(source.NewFiles(), check.Options{WorkDir: dir, Paths: []string{"site.yml"}, Rules: []string{"stale-service"}})
		if err != nil {
			t.Fatal(err)
		}
		drawn := staleAtEnd(Plan{Timeline: planned.Timeline, State: planned.State}.picture())
		drawnInAll += len(drawn)
		var reported []string
		for _, f := range planned.Findings {
			service, _, isOfChange := strings.Cut(f.Message, " keeps running")
			if !isOfChange {
				continue // of a handler that is wrong in itself, whatever this run changes
			}
			// The page draws a run in which variables keep their defaults.
			switchedOff := slices.ContainsFunc(planned.Timeline.Steps, func(s *simulate.Step) bool { return s.Pos == f.Pos && simulate.IsOff(s.When) })
			if reported = append(reported, service); !f.Strict() && !switchedOff && !slices.Contains(drawn, service) {
				t.Errorf("%s: lint says that %s is stale, and the plan draws %v so", filepath.Base(dir), service, drawn)
			}
		}
		for _, service := range drawn {
			if !slices.Contains(reported, service) {
				t.Errorf("%s: the plan draws %s stale, and lint says so of %v", filepath.Base(dir), service, reported)
			}
		}
	}
	if drawnInAll == 0 {
		t.Error("no case has a stale service")
	}
}

func staleAtEnd(p picture) (services []string) {
	looks := make([]look, len(p.Tracks))
	for _, row := range p.Rows {
		for _, change := range row.States {
			looks[change.Track] = change.State
		}
	}
	for i, track := range p.Tracks {
		if looks[i] == stale {
			services = append(services, track.Service)
		}
	}
	return services
}
