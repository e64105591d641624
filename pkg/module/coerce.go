package module

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/user"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// setScalar returns what the value should have been, or "" when it fits.
func setScalar(target reflect.Value, value any) (wanted string) {
	switch {
	case target.Type() == durationType:
		seconds, ok := asFloat(value)
		if !ok || seconds < 0 || seconds*float64(time.Second) >= math.MaxInt64 {
			return "a number of seconds"
		}
		target.SetInt(int64(seconds * float64(time.Second)))
	case target.Kind() == reflect.String:
		text, ok := asText(value)
		if !ok {
			return "text"
		}
		target.SetString(text)
	case target.Kind() == reflect.Bool:
		truth, ok := asBool(value)
		if !ok {
			return "true or false"
		}
		target.SetBool(truth)
	case target.CanFloat():
		number, ok := asFloat(value)
		if !ok || target.OverflowFloat(number) {
			return "a number"
		}
		target.SetFloat(number)
	case target.CanInt():
		number, ok := asInt(value)
		if !ok || target.OverflowInt(number) {
			return "a whole number"
		}
		target.SetInt(number)
	default:
		number, ok := asInt(value)
		if !ok || number < 0 || target.OverflowUint(uint64(number)) {
			return "a whole number, zero or more"
		}
		target.SetUint(uint64(number))
	}
	return ""
}

// asText spells a scalar as Python does.
func asText(value any) (string, bool) {
	switch value := value.(type) {
	case bool:
		if value {
			return "True", true
		}
		return "False", true
	case string, json.Number, int, int64, uint64, float64:
		return fmt.Sprint(value), true
	}
	return "", false
}

func asBool(value any) (truth, ok bool) {
	text, _ := asText(value)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1", "1.0":
		return true, true
	case "false", "f", "no", "n", "off", "0", "0.0":
		return false, true
	}
	return false, false
}

func asFloat(value any) (float64, bool) {
	text, _ := asText(value)
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

func asInt(value any) (int64, bool) {
	text, _ := asText(value)
	if number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return number, true
	}
	number, ok := asFloat(value)
	return int64(number), ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
}

func asList(value any) ([]any, bool) {
	if list, ok := value.([]any); ok {
		return list, true
	}
	text, ok := asText(value)
	var list []any
	for _, element := range splitList(text) {
		list = append(list, element)
	}
	return list, ok
}

func splitList(text string) []string {
	var elements []string
	for element := range strings.SplitSeq(text, ",") {
		if element = strings.TrimSpace(element); element != "" {
			elements = append(elements, element)
		}
	}
	return elements
}

// asMapping also reads the text forms that Ansible does: JSON, and a=1 b='x y'.
func asMapping(value any) (map[string]any, bool) {
	text, isText := value.(string)
	if !isText {
		mapping, ok := value.(map[string]any)
		return mapping, ok
	}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		mapping, err := decodeObject([]byte(text))
		return mapping, err == nil
	}
	words, ok := splitWords(text)
	mapping := map[string]any{}
	for _, word := range words {
		key, element, found := strings.Cut(word, "=")
		mapping[key], ok = element, ok && found
	}
	return mapping, ok && len(mapping) > 0
}

// splitWords splits at commas and spaces outside quotes.
func splitWords(text string) (words []string, balanced bool) {
	var word strings.Builder
	var quote rune
	escaped := false
	for _, r := range text + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || r != ',' && !unicode.IsSpace(r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words, quote == 0 && word.Len() == 0
}

// expandPath, like Ansible, leaves an unset variable or an unknown user as written.
func expandPath(path string) string {
	if strings.Contains(path, "$") {
		path = regexp.MustCompile(`\$(\w+|\{\w+\})`).ReplaceAllStringFunc(path, func(reference string) string {
			if value, ok := os.LookupEnv(strings.Trim(reference, "${}")); ok {
				return value
			}
			return reference
		})
	}
	first, _, _ := strings.Cut(path, "/")
	if first == "~" {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	} else if name, ok := strings.CutPrefix(first, "~"); ok {
		if account, err := user.Lookup(name); err == nil {
			return account.HomeDir + path[len(first):]
		}
	}
	return path
}

// describe names a rejected value without spelling out a structure, which
// might hold a secret.
func describe(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(value)
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return fmt.Sprint(value)
}
