package logic

// searchBudget bounds the branches that one question may try.
const searchBudget = 400

// Possible reports whether the conditions can hold together. A question too
// large to settle counts as possible.
func Possible(conds ...*Cond) bool {
	budget := searchBudget
	return search(And(conds...), &budget)
}

// Implies reports whether b is proven to hold wherever a does.
func Implies(a, b *Cond) bool {
	b = Given(b, a)
	return b == True || !Possible(a, Not(b))
}

func search(c *Cond, budget *int) bool {
	if c.isLeaf() {
		return c != False
	}
	if *budget--; *budget < 0 {
		return true
	}
	if c.op == opOr {
		for _, term := range c.terms {
			if search(term, budget) {
				return true
			}
		}
		return false
	}
	// And has already applied the leaves to the rest, so only choices remain.
	var smallest *Cond
	for _, term := range c.terms {
		if !term.isLeaf() && (smallest == nil || term.size < smallest.size) {
			smallest = term
		}
	}
	if smallest == nil {
		return true
	}
	pivot := smallest
	for !pivot.isLeaf() {
		pivot = pivot.terms[0]
	}
	return search(And(c, pivot), budget) || search(And(c, Not(pivot)), budget)
}
