package check

import (
	"slices"
	"testing"

	"github.com/interlock/interlock/lint/internal/diff"
	"github.com/interlock/interlock/lint/internal/source"
)

// Two copies of a role become one, so two runs each know another origin of its task.
func TestComparisonsAreJoinedAlikeWhicheverWalkEndsFirst(t *testing.T) {
	task := source.Start("/p/roles/web/tasks/main.yml")
	pair := func(path, origin string) comparison {
		return comparison{path: path, Outcome: diff.Outcome{
			Changes: []diff.Change{{Message: path}},
			Origins: map[source.Pos]source.Pos{task: source.Start(origin)},
		}}
	}
	joined := func(pairs ...comparison) *comparer {
		c := &comparer{
			old: &session{files: source.NewFiles()}, now: &session{files: source.NewFiles()},
			origins: map[source.Pos]source.Pos{}, comparisons: pairs,
		}
		c.gather()
		return c
	}
	front, back := pair("/p/front.yml", "/p/front/main.yml"), pair("/p/back.yml", "/p/back/main.yml")
	one, other := joined(front, back), joined(back, front)
	if one.origins[task] != other.origins[task] {
		t.Errorf("the task comes from %v in one order, and from %v in the other", one.origins[task], other.origins[task])
	}
	isSame := func(a, b diff.Change) bool { return a.Message == b.Message }
	if len(one.changes) != 2 || !slices.EqualFunc(one.changes, other.changes, isSame) {
		t.Errorf("the changes are %v in one order, and %v in the other", one.changes, other.changes)
	}
}
