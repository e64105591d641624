package logic

import "sync/atomic"

const maxViews = 7

var views int

// View returns a function like derive that works out its result once for each condition.
// Call it only to initialise a package's variable.
func View(derive func(*Cond) *Cond) func(*Cond) *Cond {
	slot := views
	views++
	return func(c *Cond) *Cond {
		slots := c.derived.Load()
		if slots == nil {
			slots = new([maxViews]atomic.Pointer[Cond])
			c.derived.Store(slots)
		}
		result := slots[slot].Load()
		if result == nil {
			result = derive(c)
			slots[slot].Store(result)
		}
		return result
	}
}
