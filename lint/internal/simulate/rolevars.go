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

// publicRoles are the roles whose variables every task of a play sees, at one moment.
// They are many, and are asked for the same few names by each task.
type publicRoles struct {
	roles          []*RoleUse
	vars, defaults source.Vars
}

func newPublicRoles(roles []*RoleUse) *publicRoles {
	return &publicRoles{roles: roles, vars: source.Vars{}, defaults: source.Vars{}}
}

func (p *publicRoles) variable(name string) *source.Node {
	return p.find(name, p.vars, func(role *RoleUse) *roleVars { return &role.vars })
}

func (p *publicRoles) defaultOf(name string) *source.Node {
	return p.find(name, p.defaults, func(role *RoleUse) *roleVars { return &role.defaults })
}

func (p *publicRoles) find(name string, asked source.Vars, of func(*RoleUse) *roleVars) *source.Node {
	node, known := asked[name]
	if known || len(p.roles) == 0 {
		return node
	}
	for i := len(p.roles) - 1; i >= 0 && node == nil; i-- {
		node = of(p.roles[i]).find(name)
	}
	asked[name] = node
	return node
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
	if node == nil {
		node = e.public.variable(name)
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
	if node == nil {
		node = e.public.defaultOf(name)
	}
	return node
}
