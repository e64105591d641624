package jinja

import (
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/lint/internal/logic"
)

// testVersion asks only "==", "<" and ">", so that opposite tests share an atom.
func testVersion(c *call) Value {
	var sign string
	opposite := false
	switch c.asString(c.argOr(2, "eq")) {
	case "==", "=", "eq":
		sign = "=="
	case "!=", "<>", "ne":
		sign, opposite = "==", true
	case "<", "lt":
		sign = "<"
	case ">=", "ge":
		sign, opposite = "<", true
	case ">", "gt":
		sign = ">"
	case "<=", "le":
		sign, opposite = ">", true
	default:
		return unknown
	}
	a, b := c.args[0], c.needed(1)
	scheme := c.argOr(4, "loose")
	if c.has(3) && c.flag(3, false) {
		scheme = "strict"
	}
	var holds *logic.Cond
	if order, ok := compareVersions(a, b, scheme); ok {
		holds = logic.Bool(order == strings.Index("<=>", sign[:1])-1)
	} else if c.inexact {
		return unknown
	} else if scheme == "loose" {
		holds = c.question("version", nil, a, b, sign)
	} else {
		holds = c.question("version", []string{"version_type"}, a, b, sign, scheme)
	}
	if opposite {
		holds = logic.Not(holds)
	}
	return fromCond(holds)
}

// compareVersions knows the loose scheme, and plain numbers in the others.
func compareVersions(a, b, scheme Value) (order int, ok bool) {
	left, leftOK := versionParts(a, scheme)
	right, rightOK := versionParts(b, scheme)
	if !leftOK || !rightOK {
		return 0, false
	}
	return new(machine).order(left, right)
}

func versionParts(v, scheme Value) (parts List, ok bool) {
	text := scalarText(v)
	if !isScalar(v) || !truthy(v) || !isASCII(text) || strings.Contains(text, "_") {
		return nil, false
	}
	class := func(c byte) int {
		return slices.Index([]bool{isDigit(c), c >= 'a' && c <= 'z', c == '.'}, true)
	}
	for rest := text; rest != ""; {
		end := 1
		for end < len(rest) && class(rest[end]) == class(rest[0]) {
			end++
		}
		if isDigit(rest[0]) {
			n, err := strconv.Atoi(rest[:end])
			if err != nil {
				return nil, false
			}
			parts = append(parts, n)
		} else if rest[0] != '.' {
			parts = append(parts, rest[:end])
		}
		rest = rest[end:]
	}
	if scheme == "loose" {
		return parts, true
	}
	fewest := map[Value]int{"pep440": 1, "strict": 2, "semver": 3, "semantic": 3}[hashable(scheme)]
	if strings.Trim(text, "0123456789.") != "" || len(parts) != 1+strings.Count(text, ".") || fewest == 0 || len(parts) < fewest || len(parts) > 3 {
		return nil, false
	}
	return append(parts, 0, 0)[:3], true
}
