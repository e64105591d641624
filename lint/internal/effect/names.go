package effect

import (
	"cmp"
	"path"
	"strings"
	"unicode"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// ServiceName returns the canonical name of a unit: without ".service". Other
// unit types keep their suffix, and instances their "@instance".
func ServiceName(unit string) string {
	return strings.TrimSuffix(strings.TrimSpace(unit), ".service")
}

// Family returns the name that a service shares with its template and the
// template's other instances: "osd" for "osd@3", "osd@" and "osd".
func Family(service string) string {
	family, _, _ := strings.Cut(service, "@")
	return family
}

// aliases are the names that distributions give to one unit, most of them side by side.
var aliases = map[string]string{
	"mysql": "mysql", "mysqld": "mysql", "mariadb": "mysql", "ssh": "ssh", "sshd": "ssh", "redis": "redis", "redis-server": "redis",
	"named": "named", "bind9": "named", "chrony": "chrony", "chronyd": "chrony", "cron": "cron", "crond": "cron", "ntp": "ntp", "ntpd": "ntp",
	"httpd": "httpd", "apache2": "httpd",
	"nfs": "nfs", "nfs-server": "nfs", "nfs-kernel-server": "nfs", "crio": "crio", "cri-o": "crio",
}

// Kin returns what all spellings of a service have in common, unless one is a pattern or begins with an unknown.
func Kin(service string) string { return cmp.Or(aliases[service], Family(service)) }

// SameService reports whether two canonical names can mean one service: they
// are equal, one is the other's template, or one is a pattern that matches it.
// Instances whose names are not known are taken for the same.
func SameService(a, b string) bool {
	if a == b || aliases[a] != "" && aliases[a] == aliases[b] {
		return a != ""
	}
	familyA, instanceA, isA := strings.Cut(a, "@")
	familyB, instanceB, isB := strings.Cut(b, "@")
	if isA && isB && familyA == familyB && (anyInstance(instanceA) || anyInstance(instanceB)) {
		return true
	}
	return globMatches(a, b) || globMatches(b, a) || differInUnknownPrefix(a, b) || differInUnknownPrefix(b, a)
}

// differInUnknownPrefix recognises "{{flavour}}-master-api" and "origin-master-api",
// where the known part alone tells which product it is.
func differInUnknownPrefix(a, b string) bool {
	if !strings.HasPrefix(a, "{{") {
		return false
	}
	_, known, _ := strings.Cut(a, "}}")
	return len(known) > 1 && strings.HasSuffix(b, known) && product.OfService(a) != nil && product.OfService(a) == product.OfService(b)
}

func anyInstance(instance string) bool { return instance == "" || Unknown(instance) }

func globMatches(pattern, name string) bool {
	// Most patterns differ from the name before their first wildcard.
	if !strings.Contains(pattern, "*") || !strings.HasPrefix(name, pattern[:strings.IndexAny(pattern, `*?[\`)]) {
		return false
	}
	matched, _ := path.Match(pattern, name)
	return matched
}

// Unknown reports whether a part of the text is a placeholder or a shell variable.
func Unknown(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "$")
}

// Under reports whether file is the folder dir, lies in it, or matches it as a pattern.
func Under(file, dir string) bool {
	dir = strings.TrimSuffix(dir, "/*")
	rest, ok := strings.CutPrefix(file, dir)
	return dir != "" && (ok && (rest == "" || rest[0] == '/') || globMatches(dir, file))
}

// isPlaceholder reports whether nothing at all is known of a word.
func isPlaceholder(word string) bool {
	return strings.HasPrefix(word, "{{") && strings.Index(word, "}}") == len(word)-2
}

func cleanPath(file string) string {
	if file = strings.TrimSpace(file); file == "" {
		return ""
	}
	return path.Clean(file)
}

// hasWord reports whether word stands in text with no letter beside it.
func hasWord(text, word string) bool {
	if word == "" {
		return false
	}
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || !isLetter(text[start-1])) && (end == len(text) || !isLetter(text[end])) {
			return true
		}
		from = start + 1
	}
}

// hasAnyWord is hasWord for each of the space-separated words.
func hasAnyWord(text, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if hasWord(text, word) {
			return true
		}
	}
	return false
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// HasAnyWord reports whether one of the space-separated words stands in a text, however it is spelt.
func HasAnyWord(text, words string) bool { return hasAnyWord(product.Fold(text), words) }

// Stems returns the words under which a service's files are usually kept: its
// name, the first part of that, and what a daemon's name is without its "d".
func Stems(service string) []string {
	family, instance, _ := strings.Cut(product.Fold(service), "@")
	stems := []string{firstWord(family), firstWord(instance)}
	if stem, ok := strings.CutSuffix(stems[0], "d"); ok && len(stem) > 3 {
		stems = append(stems, stem)
	}
	return stems
}

// WordsOf splits a path into the words that [Stems] can give.
func WordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func firstWord(text string) string {
	if words := WordsOf(text); len(words) > 0 {
		return words[0]
	}
	return ""
}

// IsAnyService reports whether nothing is known of a service's name.
func IsAnyService(service string) bool { return isPlaceholder(service) }
