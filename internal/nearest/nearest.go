// Package nearest suggests the name that a user probably meant.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the candidate closest to a misspelt name, or "" when none is
// close enough to be worth suggesting. Ties go to the first in sort order.
func Name(misspelt string, candidates []string) string {
	wanted := strings.ToLower(misspelt)
	best, bestDistance := "", max(2, len(wanted)/3)
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(wanted, strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && (best == "" || candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
