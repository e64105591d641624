// Package keypath orders and selects the slash-separated paths of etcd v2 keys.
package keypath

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Clean returns the path as v2 stores it.
func Clean(key string) string { return path.Clean("/" + key) }

// Compare orders paths as a sorted walk of the tree meets them: a folder comes
// right before its content, so "/a/z" sorts before "/a-b".
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Within reports whether key is folder or lies below it.
func Within(key, folder string) bool {
	rest, ok := strings.CutPrefix(key, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// Top returns the first element of a path, such as "/a" for "/a/b".
func Top(key string) string {
	if i := strings.IndexByte(key[1:], '/'); i >= 0 {
		return key[:i+1]
	}
	return key
}

// Hidden reports whether a listing of the root leaves key out.
func Hidden(key string) bool { return strings.Contains(key, "/_") }

// HiddenRoots returns the hidden names on the way to key, outermost first. Each
// must be read by name.
func HiddenRoots(key string) []string {
	var roots []string
	for ; Hidden(key); key = path.Dir(key) {
		if strings.HasPrefix(path.Base(key), "_") {
			roots = append(roots, key)
		}
	}
	slices.Reverse(roots)
	return roots
}

// Selection is what lies within a prefix and within no exclusion.
type Selection struct {
	Prefixes []string `json:"prefixes"`
	Exclude  []string `json:"exclude,omitempty"`
}

// Select returns a selection with its paths cleaned, sorted and not nested.
func Select(prefixes, exclude []string) Selection {
	return Selection{outermost(prefixes), outermost(exclude)}
}

func outermost(paths []string) []string {
	var cleaned, kept []string
	for _, p := range paths {
		cleaned = append(cleaned, Clean(p))
	}
	slices.SortFunc(cleaned, Compare)
	for _, p := range cleaned {
		if len(kept) == 0 || !Within(p, kept[len(kept)-1]) {
			kept = append(kept, p)
		}
	}
	return kept
}

func withinAny(key string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(key, folder) })
}

func anyWithin(keys []string, folder string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return Within(key, folder) })
}

// Contains reports whether key is selected.
func (s Selection) Contains(key string) bool {
	return withinAny(key, s.Prefixes) && !withinAny(key, s.Exclude)
}

// Reaches reports whether anything in folder can be selected.
func (s Selection) Reaches(folder string) bool {
	return (withinAny(folder, s.Prefixes) || anyWithin(s.Prefixes, folder)) && !withinAny(folder, s.Exclude)
}

// Owns reports whether everything in folder is selected.
func (s Selection) Owns(folder string) bool {
	return s.Contains(folder) && !anyWithin(s.Exclude, folder)
}

// Overlaps reports whether some key is in both selections.
func (s Selection) Overlaps(other Selection) bool {
	return slices.ContainsFunc(slices.Concat(s.Prefixes, other.Prefixes), func(key string) bool {
		return s.Contains(key) && other.Contains(key)
	})
}

// CoveredBy reports whether every selected key is in one of the others.
func (s Selection) CoveredBy(others ...Selection) bool {
	// Membership changes only at the listed paths, so they stand for all keys.
	boundaries := slices.Clone(s.Prefixes)
	for _, other := range others {
		boundaries = append(boundaries, other.Exclude...)
	}
	for _, key := range boundaries {
		if s.Contains(key) && !slices.ContainsFunc(others, func(other Selection) bool { return other.Contains(key) }) {
			return false
		}
	}
	return true
}

func (s Selection) String() string {
	text := strings.Join(s.Prefixes, ", ")
	if len(s.Exclude) > 0 {
		text += " without " + strings.Join(s.Exclude, ", ")
	}
	return text
}
