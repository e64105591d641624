package source

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The numbers of YAML 1.1, as far as PyYAML takes them.
var (
	integerForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	})
	floatForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	})
)

// plainValue types a scalar that was written without quotes. Dates stay text.
func plainValue(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1)
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1)
	case ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	if strings.IndexByte("0123456789+-.", text[0]) < 0 || len(text) > maxNumberLength {
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	switch isInteger := integerForm().MatchString(text); {
	case !isInteger && !floatForm().MatchString(text):
	case strings.Contains(text, ":"):
		sum := baseSixty(digits)
		if isInteger && math.Abs(sum) < 1<<53 {
			return int(sum)
		}
		return sum
	case isInteger:
		if value, ok := Integer(digits); ok {
			return value
		}
	default:
		value, _ := strconv.ParseFloat(digits, 64) // Out of range is infinity, as in Python.
		return value
	}
	return text
}

// maxNumberLength is the most digits that Python reads as a number.
const maxNumberLength = 4300

// Integer reads a whole number with an optional sign and base prefix. It gives
// an int, or a float64 for one that is too large.
func Integer(text string) (value any, ok bool) {
	if small, err := strconv.ParseInt(text, 0, 0); err == nil {
		return int(small), true
	}
	if len(text) > maxNumberLength {
		return nil, false
	}
	large, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return nil, false
	}
	nearest, _ := large.Float64()
	return nearest, true
}

func baseSixty(text string) float64 {
	sum := 0.0
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		digit, _ := strconv.ParseFloat(part, 64) // The form was checked.
		sum = sum*60 + digit
	}
	if text[0] == '-' {
		return -sum
	}
	return sum
}
