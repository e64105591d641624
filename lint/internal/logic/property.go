package logic

import "slices"

var properties int

// AnyAtom returns a function that reports whether a condition has an atom that
// fits. It asks once for each part, however many conditions share that.
// Call it only to initialise a package's variable.
func AnyAtom(fits func(*Atom) bool) func(*Cond) bool {
	asked, found := uint16(1)<<properties, uint16(2)<<properties
	if properties += 2; found == 0 {
		panic("logic: no room for another property")
	}
	var has func(*Cond) bool
	has = func(c *Cond) bool {
		if c.HasAtoms() && c.properties&asked == 0 {
			if c.properties |= asked; c.atom != nil && fits(c.atom) || slices.ContainsFunc(c.terms, has) {
				c.properties |= found
			}
		}
		return c.properties&found != 0
	}
	return has
}
