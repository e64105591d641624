package simulate

import (
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/playbook"
	"github.com/interlock/interlock/lint/internal/source"
)

// scope is what a task inherits from the play, roles, includes and blocks
// around it. Each of those makes a changed copy.
type scope struct {
	play    *playState
	role    *RoleUse
	via     *Inclusion
	block   *Block
	section Section
	search  playbook.Search
	// wants is the kind of file that lookups search for first.
	wants string

	// keywords are the inherited ones, merged. Their When is evaluated anew for each task.
	keywords playbook.Keywords
	// guard holds the conditions that were evaluated once, on the way here.
	guard *logic.Cond
	// unrun holds for the hosts that have not run this role already. Roles that it imports run anyway.
	unrun *logic.Cond
	// includedOnce says that keywords.RunOnce is an include's, which only picks the host.
	includedOnce bool
	// vars are block and task variables; params are those of includes, which beat facts.
	vars, params *layer
	// moduleDefaults are the inherited module_defaults, outermost first.
	moduleDefaults []*source.Node

	// trigger limits the hosts that get here: to the notified ones, in a handler.
	trigger  *logic.Cond
	handler  *Handler
	triggers []*Notification

	// mindsCheckMode says that a condition on the way here reads ansible_check_mode.
	mindsCheckMode bool
	// assumed says that an assumed value led here, so nothing inside is certain.
	assumed bool
	// rescued is the innermost block whose rescue would catch a failure here.
	rescued *blockRun
}

// layer is one set of variables above others.
type layer struct {
	nodes  source.Vars
	values *bindings
	below  *layer
}

func (l *layer) with(nodes source.Vars) *layer {
	if len(nodes) == 0 {
		return l
	}
	return &layer{nodes: nodes, below: l}
}

func (s *scope) clone() *scope {
	inner := *s
	return &inner
}

// inherit returns the scope inside something with the given keywords.
func (s *scope) inherit(own *playbook.Keywords) *scope { return s.clone().adopt(own) }

// adopt is inherit in place, for a scope that nothing refers to yet.
func (s *scope) adopt(own *playbook.Keywords) *scope {
	k := &s.keywords
	k.When = extend(k.When, own.When)
	s.mindsCheckMode = s.mindsCheckMode || readsCheckMode(own.IgnoreErrors) || slices.ContainsFunc(own.When, readsCheckMode)
	k.Tags = extend(k.Tags, own.Tags)
	if own.Notify != nil {
		k.Notify = own.Notify
	}
	override(&k.DelegateTo, own.DelegateTo)
	override(&k.DelegateFacts, own.DelegateFacts)
	override(&k.RunOnce, own.RunOnce)
	s.includedOnce = s.includedOnce && own.RunOnce == nil
	override(&k.Throttle, own.Throttle)
	override(&k.IgnoreErrors, own.IgnoreErrors)
	override(&k.AnyErrorsFatal, own.AnyErrorsFatal)
	override(&k.NoLog, own.NoLog)
	override(&k.CheckMode, own.CheckMode)
	override(&k.Connection, own.Connection)
	override(&k.BecomeUser, own.BecomeUser)
	s.search.Collections = extend(own.Collections, s.search.Collections)
	if own.ModuleDefaults != nil {
		s.moduleDefaults = extend(s.moduleDefaults, own.ModuleDefaults.AsList())
	}
	s.vars = s.vars.with(own.Vars)
	return s
}

func override(inherited **source.Node, own *source.Node) {
	if own != nil {
		*inherited = own
	}
}

func extend[T any](outer, inner []T) []T {
	switch {
	case len(inner) == 0:
		return outer
	case len(outer) == 0:
		return inner
	}
	return slices.Concat(outer, inner)
}

// including returns the scope inside the file that a task includes or imports.
func (s *scope) including(pos source.Pos, path string) *scope {
	inner := s.clone()
	inner.via = &Inclusion{Pos: pos, Parent: s.via, target: path, depth: s.depth() + 1}
	if dir := filepath.Dir(path); len(s.search.FileDirs) == 0 || s.search.FileDirs[0] != dir {
		inner.search.FileDirs = append([]string{dir}, s.search.FileDirs...)
	}
	return inner
}

func (s *scope) depth() int {
	if s.via == nil {
		return 0
	}
	return s.via.depth
}

// timesInside counts how often a file is among those that lead here.
func (s *scope) timesInside(path string) (times int) {
	for via := s.via; via != nil; via = via.Parent {
		if via.target == path {
			times++
		}
	}
	return times
}

// reaches is the condition under which a host gets to a task in a scope.
func (w *walker) reaches(s *scope) *logic.Cond {
	return w.recent.And(s.play.active, s.trigger, s.guard, s.unrun)
}

// reachedByImports is the same for a role that is imported here.
func (s *scope) reachedByImports() *logic.Cond { return logic.And(s.play.active, s.trigger, s.guard) }
