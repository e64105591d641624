package intent

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var purposeOfWord = map[string]Purpose{
	"scaleup": ScaleUp, "scaleout": ScaleUp, "scale": ScaleUp, "addnode": ScaleUp, "addnodes": ScaleUp,
	"prerequisites": Prerequisites, "prerequisite": Prerequisites, "prereq": Prerequisites, "prereqs": Prerequisites,
	"bootstrap": Bootstrap, "bootstrapping": Bootstrap,
	"restore": Restore, "recover": Restore, "recovery": Restore, "rollback": Restore, "pitr": Restore,
	"reset": Reset, "uninstall": Reset, "purge": Reset, "destroy": Reset, "teardown": Reset, "decommission": Reset,
	"deprovision": Reset, "scaledown": Reset, "shrink": Reset, "wipe": Reset, "retire": Reset,
	"upgrade": Upgrade, "upgrades": Upgrade, "update": Upgrade, "migrate": Upgrade, "migration": Upgrade, "rolling": Upgrade,
}

// memberWords are what people call the machines of a cluster.
var memberWords = strings.Fields("node master worker etcd host server member broker replica agent minion controller mon osd peer compute")

func isMemberWord(word string) bool {
	word = strings.TrimSuffix(word, "s")
	return slices.Contains(memberWords, word) || strings.HasSuffix(word, "node")
}

var hump = regexp.MustCompile(`([a-z])([A-Z])`)

func split(text string) []string {
	return strings.FieldsFunc(strings.ToLower(hump.ReplaceAllString(text, "$1 $2")), func(r rune) bool { return !unicode.IsLetter(r) })
}

// OfWords reads purposes in the words of a name.
func OfWords(name string) (purpose Purpose) {
	words := split(name)
	for i, word := range words {
		next := words[i+1 : min(i+3, len(words))]
		switch {
		case word == "scale" && len(next) > 0 && (next[0] == "down" || next[0] == "in"), word == "tear" && slices.Contains(next, "down"):
			purpose |= Reset
		case word == "scale" && len(next) > 0 && slices.Contains([]string{"group", "groups", "set", "sets"}, next[0]):
			// A cloud's name for a set of machines.
		case (word == "recreate" || word == "rebuild" || word == "reinit") && slices.Contains(next, "cluster"):
			purpose |= Reset
		case word == "add" && slices.ContainsFunc(next, isMemberWord) && len(words) <= 5 && !slices.Contains(words, "to"):
			purpose |= ScaleUp
		case (word == "remove" || word == "delete") && (len(words) == 1 || slices.ContainsFunc(next, isMemberWord) || slices.Contains(next, "cluster")):
			purpose |= Reset
		default:
			purpose |= purposeOfWord[word]
		}
	}
	return purpose
}

// Joining returns, for a group of hosts that are about to join a cluster, such
// as new_nodes, the group that they join; else "".
func Joining(group string) string {
	existing, isNew := strings.CutPrefix(group, "new_")
	if !isNew || !slices.ContainsFunc(split(existing), isMemberWord) {
		return ""
	}
	return existing
}
