package keypath

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// paths returns every path of up to that many of these names, the root first.
func paths(depth int, names ...string) []string {
	all := []string{"/"}
	if depth > 0 {
		for _, name := range names {
			for _, rest := range paths(depth-1, names...) {
				all = append(all, Clean(name+rest))
			}
		}
	}
	return all
}

func TestCompareIsTheOrderOfASortedWalk(t *testing.T) {
	walk := paths(3, "a", "a-b", "a0", "b")
	if !slices.IsSortedFunc(walk, Compare) || slices.IsSorted(walk) {
		t.Errorf("the walk %v", walk)
	}
}

func TestHiddenRoots(t *testing.T) {
	for key, want := range map[string]string{"/a/b_c": "", "/_a/b/_c/d": "/_a /_a/b/_c", "/a/_": "/a/_"} {
		if got := strings.Join(HiddenRoots(key), " "); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func TestSelectMatchesWholeElements(t *testing.T) {
	s := Select([]string{"app/", "//app/x"}, []string{"/app/tenant"})
	for key, want := range map[string]bool{"/app": true, "/app/tenants": true, "/apple": false, "/app/tenant/k": false} {
		if s.Contains(key) != want {
			t.Errorf("%s contains %s: want %t", s, key, want)
		}
	}
}

// The relations between selections are worked out from a few paths. Here they
// are compared with a look at every key.
func TestRelationsAgreeWithEveryKey(t *testing.T) {
	random, folders, keys := rand.New(rand.NewPCG(1, 1)), paths(2, "a", "ab"), paths(3, "a", "ab", "other")
	some := func(n int) (picked []string) {
		for range n {
			picked = append(picked, folders[random.IntN(len(folders))])
		}
		return picked
	}
	selection := func() Selection { return Select(some(1+random.IntN(2)), some(random.IntN(3))) }
	exists := func(holds func(key string) bool) bool { return slices.ContainsFunc(keys, holds) }
	for range 3000 {
		s, b, c, folder := selection(), selection(), selection(), some(1)[0]
		if s.Overlaps(b) != exists(func(key string) bool { return s.Contains(key) && b.Contains(key) }) {
			t.Fatalf("Overlaps is wrong for (%s) and (%s)", s, b)
		}
		if s.CoveredBy(b, c) == exists(func(key string) bool { return s.Contains(key) && !b.Contains(key) && !c.Contains(key) }) {
			t.Fatalf("CoveredBy is wrong for (%s), (%s) and (%s)", s, b, c)
		}
		if s.Owns(folder) == exists(func(key string) bool { return Within(key, folder) && !s.Contains(key) }) {
			t.Fatalf("Owns is wrong for (%s) and %s", s, folder)
		}
		if !s.Reaches(folder) && exists(func(key string) bool { return Within(key, folder) && s.Contains(key) }) {
			t.Fatalf("Reaches is wrong for (%s) and %s", s, folder)
		}
	}
}
