// Package source reads YAML into values that know where they were written,
// typed as PyYAML types them.
package source

import (
	"cmp"
	"fmt"
	"sync/atomic"
)

// Pos is a place in a file. Path is absolute, with symbolic links resolved.
// Line and Column start at 1.
type Pos struct {
	Path         string
	Line, Column int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.Path, p.Line, p.Column) }

// Compare orders positions by path, line and column.
func (p Pos) Compare(other Pos) int {
	return cmp.Or(cmp.Compare(p.Path, other.Path), p.Line-other.Line, p.Column-other.Column)
}

// Problem says why a file, or a part of it, could not be read.
type Problem struct {
	Pos     Pos
	Message string
}

func (p *Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.Pos.Path, p.Pos.Line, p.Message) }

// Kind is the type of a node.
type Kind uint8

// The kinds of node.
const (
	Scalar Kind = iota
	List
	Map
	// Vault is an encrypted value. It is never decrypted.
	Vault
)

// Node is a YAML value, with aliases and merge keys resolved. Nodes are shared
// between goroutines and never changed. The methods accept a nil node, which
// stands for an absent value.
type Node struct {
	Kind Kind
	// Unsafe marks a string that must not be rendered as a template.
	Unsafe bool
	Pos    Pos
	// Value is a scalar's nil, bool, int, float64 or string, or the ciphertext
	// of a value tagged !vault.
	Value any
	Items []*Node
	// Fields are in the order written; of duplicate keys the last value is kept.
	Fields []Field
	// Compiled is where the next stage keeps its parse of this node.
	Compiled atomic.Value
}

// Field is one entry of a map. Name is the key as text.
type Field struct {
	Name       string
	Key, Value *Node
}

// Vars are variables by name, not yet rendered.
type Vars map[string]*Node

// NewScalar returns a node for a value that was not written as YAML.
func NewScalar(value any, pos Pos) *Node { return &Node{Value: value, Pos: pos} }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(name string) *Node {
	if n != nil {
		for i := range n.Fields {
			if n.Fields[i].Name == name {
				return n.Fields[i].Value
			}
		}
	}
	return nil
}

// IsNull reports whether the value is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Scalar && n.Value == nil }

// Text returns a scalar as text, and "" for null and anything else.
func (n *Node) Text() string {
	if n.IsNull() || n.Kind != Scalar {
		return ""
	}
	if text, ok := n.Value.(string); ok {
		return text
	}
	return fmt.Sprint(n.Value)
}

// AsList returns a list's items, nothing for null, and any other value alone,
// as Ansible reads a keyword that takes a list.
func (n *Node) AsList() []*Node {
	switch {
	case n.IsNull():
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// AsVars returns a map's entries by name.
func (n *Node) AsVars() Vars {
	if n == nil || len(n.Fields) == 0 {
		return nil
	}
	vars := make(Vars, len(n.Fields))
	for _, field := range n.Fields {
		vars[field.Name] = field.Value
	}
	return vars
}
