package inventory

import (
	"fmt"

	"github.com/interlock/interlock/lint/internal/source"
)

// Past any of these limits an inventory is refused whole.
const (
	// MaxHosts is how many hosts an inventory may have.
	MaxHosts = 100_000
	// MaxRangeHosts is how many names its ranges may produce, repeats included.
	MaxRangeHosts = 250_000
	// MaxGroupDepth is how deeply its groups may nest.
	MaxGroupDepth = 100
	// maxNameLength bounds a name with a range or a port. It is twice the
	// longest that DNS allows.
	maxNameLength = 512
)

// limitError is the refusal of something that Ansible itself would read.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errHostLimit  = limitError(fmt.Sprintf("the inventory has more hosts than the host limit of %d", MaxHosts))
	errRangeLimit = limitError(fmt.Sprintf("host ranges give more names than the host range limit of %d", MaxRangeHosts))
	errDepthLimit = limitError(fmt.Sprintf("groups go deeper than the group nesting limit of %d", MaxGroupDepth))
	errNameLimit  = limitError(fmt.Sprintf("a host's name is longer than the name length limit of %d", maxNameLength))
)

func (b *builder) refuse(pos source.Pos, limit limitError) {
	if b.refusal == nil {
		b.refusal = &source.Problem{Pos: pos, Message: limit.Error()}
	}
}

// withinLimits returns the finished inventory, or for one past a limit an empty
// one: its first hosts alone would give false findings.
func (b *builder) withinLimits() *Inventory {
	inv := b.finish()
	for _, g := range inv.groupList {
		if g.depth == MaxGroupDepth+1 {
			b.refuse(g.Pos, errDepthLimit)
		}
	}
	if b.refusal == nil {
		return inv
	}
	b.files.Report(b.refusal)
	empty := newBuilder(b.files)
	empty.Sources, empty.Paths, empty.Dynamic, empty.opaque = b.Sources, b.Paths, true, true
	return empty.finish()
}
