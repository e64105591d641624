package simulate

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/lint/internal/source"
)

// roleVars are a role's defaults or variables.
type roleVars struct {
	own source.Vars
	// ofDependencies come lowest precedence first.
	ofDependencies []source.Vars
}

func (v *roleVars) addDependency(other roleVars) {
	v.ofDependencies = nonEmpty(append(append(v.ofDependencies, other.ofDependencies...), other.own))
}

func (v *roleVars) find(name string) *source.Node {
	if node := v.own[name]; node != nil {
		return node
	}
	for _, vars := range slices.Backward(v.ofDependencies) {
		if node := vars[name]; node != nil {
			return node
		}
	}
	return nil
}

func nonEmpty(layers []source.Vars) []source.Vars {
	return slices.DeleteFunc(layers, func(vars source.Vars) bool { return len(vars) == 0 })
}

// roleVariable looks in the task's role, its dependencies, the roles that lead
// to it, and those of the play.
func (e *env) roleVariable(name string) (node *source.Node) {
	if role := e.scope.role; role != nil {
		node = cmp.Or(role.callVars[name], role.vars.find(name))
		for above := role.Parent; above != nil && node == nil; above = above.Parent {
			node = cmp.Or(above.vars.own[name], above.callVars[name])
		}
	}
	for i := len(e.public) - 1; i >= 0 && node == nil; i-- {
		node = e.public[i].vars.find(name)
	}
	return node
}

// roleDefault does the same for defaults, where the roles that lead to a role beat its dependencies.
func (e *env) roleDefault(name string) (node *source.Node) {
	for role := e.scope.role; role != nil && node == nil; role = role.Parent {
		node = role.defaults.own[name]
	}
	if role := e.scope.role; role != nil && node == nil {
		node = role.defaults.find(name)
	}
	for i := len(e.public) - 1; i >= 0 && node == nil; i-- {
		node = e.public[i].defaults.find(name)
	}
	return node
}
