package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// splitAddress separates a host name or an IP address, which may hold ranges,
// from its port. It returns other text whole, with ok false.
func splitAddress(text string) (host string, port int, ok bool) {
	host = text
	if colon := strings.LastIndexByte(text, ':'); colon > 0 && isDigits(text[colon+1:]) {
		before := text[:colon]
		number, _ := strconv.Atoi(text[colon+1:])
		if len(before) > 2 && before[0] == '[' && before[len(before)-1] == ']' {
			host, port = before[1:len(before)-1], number
		} else if !strings.Contains(withoutRanges(before), ":") {
			host, port = before, number
		}
	}
	if plain := withoutRanges(host); isHostName(plain) || isIPv6(plain) {
		return host, port, true
	}
	return text, 0, false
}

// withoutRanges puts a digit in place of each well-formed range.
func withoutRanges(text string) string {
	done := ""
	for {
		head, rest, _ := strings.Cut(text, "[")
		inside, tail, closed := strings.Cut(rest, "]")
		bounds := strings.Split(inside, ":")
		if !closed || len(bounds) < 2 || len(bounds) > 3 || len(done) > maxNameLength {
			return done + text
		}
		letters := letterIndex(bounds[0]) >= 0 && letterIndex(bounds[1]) >= 0
		numbers := isDigits(bounds[0]) && isDigits(bounds[1])
		if !letters && !numbers || len(bounds) == 3 && !isDigits(bounds[2]) {
			return done + text
		}
		done, text = done+head+"0", tail
	}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isHostName(text string) bool {
	for label := range strings.SplitSeq(text, ".") {
		if label == "" || label[0] == '-' || strings.HasSuffix(label, "-") || strings.HasSuffix(label, "_") ||
			strings.ContainsFunc(label, func(r rune) bool { return r != '-' && !isWordCharacter(r) }) {
			return false
		}
	}
	return true
}

func isWordCharacter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func isIPv6(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is6() && address.Zone() == ""
}

// expandHosts returns the names and the port that an entry stands for, and adds
// the number of names that came from ranges to produced.
func expandHosts(entry string, produced *int) (names []string, port int, err error) {
	switch {
	case entry == "":
		return nil, 0, errors.New("a host's name is empty")
	case !strings.ContainsAny(entry, "[:") || HasPlaceholder(entry):
		return []string{entry}, 0, nil
	case len(entry) > maxNameLength:
		return nil, 0, errNameLimit
	}
	rest, port, _ := splitAddress(entry)
	if !strings.Contains(rest, "[") {
		return []string{rest}, port, nil
	}
	names = []string{""}
	for rest != "" {
		head, after, isRange := strings.Cut(rest, "[")
		values := []string{""}
		if isRange {
			inside, tail, closed := strings.Cut(after, "]")
			if !closed {
				return nil, 0, errors.New(`a host range lacks its "]"`)
			}
			if values, err = rangeValues(inside, (MaxRangeHosts-*produced)/max(len(names), 1)); err != nil {
				return nil, 0, err
			}
			after = tail
		}
		if len(names)*len(values) > MaxHosts {
			return nil, 0, errHostLimit
		}
		longer := make([]string, 0, len(names)*len(values))
		for _, name := range names {
			for _, value := range values {
				longer = append(longer, name+head+value)
			}
		}
		names, rest = longer, after
	}
	*produced += len(names)
	return names, port, nil
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func letterIndex(text string) int {
	if len(text) != 1 {
		return -1
	}
	return strings.Index(letters, text)
}

// rangeValues lists what stands between the brackets of "[01:10:2]" or "[a:f]".
func rangeValues(inside string, limit int) ([]string, error) {
	malformed := errors.New("a host range must be [first:last] or [first:last:step], of numbers or of single letters")
	bounds := strings.Split(inside, ":")
	if len(bounds) == 2 {
		bounds = append(bounds, "1")
	}
	if len(bounds) != 3 || !isDigits(bounds[2]) {
		return nil, malformed
	}
	if bounds[0] == "" {
		bounds[0] = "0"
	}
	width := 0
	if len(bounds[0]) > 1 && bounds[0][0] == '0' {
		width = len(bounds[0])
	}
	step, _ := strconv.Atoi(bounds[2]) // Too large a number gives the largest int.
	first, last := letterIndex(bounds[0]), letterIndex(bounds[1])
	alphabetic := first >= 0 && last >= 0
	switch {
	case step == 0 || !alphabetic && (!isDigits(bounds[0]) || !isDigits(bounds[1])):
		return nil, malformed
	case alphabetic && first > last:
		return nil, errors.New("a host range of letters must not run backwards")
	case width > 0 && width != len(bounds[1]):
		return nil, errors.New("both ends of a zero-padded host range must have the same length")
	case !alphabetic:
		first, _ = strconv.Atoi(bounds[0])
		last, _ = strconv.Atoi(bounds[1])
	}
	if first > last {
		return nil, nil
	}
	if (last-first)/step >= limit {
		return nil, errRangeLimit
	}
	values := make([]string, (last-first)/step+1)
	for i := range values {
		if value := first + i*step; alphabetic {
			values[i] = letters[value : value+1]
		} else {
			values[i] = fmt.Sprintf("%0*d", width, value)
		}
	}
	return values, nil
}
