package jinja

import (
	"math"
	"strconv"
	"strings"
)

// The filters of numbers.
func init() {
	filters.add("int(default base)", exact, filterInt)
	filters.add("float(default)", exact, func(c *call) Value {
		if f, ok := c.toFloat(c.args[0]); ok {
			return f
		}
		return c.argOr(1, 0.0)
	})
	filters.add("abs", exact, func(c *call) Value {
		if f, ok := c.args[0].(float64); ok {
			return math.Abs(f)
		}
		n := c.integer(0, nil)
		c.require(n != math.MinInt)
		return max(n, -n)
	})
	filters.add("round(precision method)", exact, filterRound)
	filters.add("pow(y)", exact, func(c *call) Value {
		x, ok := asFloat(c.args[0])
		if !ok || !isNumber(c.arg(1)) {
			return unknown
		}
		return arithmetic("**", x, c.args[1])
	})
}

func filterRound(c *call) Value {
	precision, method := c.integer(1, 0), c.asString(c.argOr(2, "common"))
	f, ok := asFloat(c.args[0])
	if !ok || precision < 0 || precision > 9 || math.Abs(f) > 1e6 && precision > 0 || math.Abs(f) > exactFloats {
		return unknown
	}
	scale := math.Pow10(precision)
	switch n, isInt := asInt(c.args[0]); {
	case method == "ceil":
		return float64(int(math.Ceil(f*scale))) / scale
	case method == "floor":
		return float64(int(math.Floor(f*scale))) / scale
	case method != "common":
		return unknown
	case isInt:
		return n
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', precision, 64), 64)
	return rounded
}

// numberText cleans a string as Python's int and float do.
func (c *call) numberText(text string) string {
	c.require(isASCII(text) && !strings.Contains(text, "_"))
	return strings.Trim(text, " \t\n\v\f\r\x1c\x1d\x1e\x1f")
}

// toFloat is Python's float, with ok false where that raises.
func (c *call) toFloat(v Value) (f float64, ok bool) {
	if n, ok := asInt(v); ok {
		return float64(n), true
	}
	text, isString := v.(string)
	if !isString {
		f, ok = v.(float64)
		return f, ok
	}
	text = strings.ToLower(c.numberText(text))
	f, err := strconv.ParseFloat(text, 64)
	c.require(!math.IsInf(f, 0) && !strings.HasSuffix(text, "nan"))
	return f, err == nil && !strings.Contains(text, "x")
}

func filterInt(c *call) Value {
	if n, ok := asInt(c.args[0]); ok {
		return n
	}
	if text, ok := c.args[0].(string); ok {
		base := c.integer(2, 10)
		text = strings.ToLower(c.numberText(text))
		digits := strings.TrimPrefix(text, map[int]string{2: "0b", 8: "0o", 16: "0x"}[base])
		n, err := strconv.ParseInt(digits, base, 0)
		if c.require(base == 10 || base != 0 && err == nil && !strings.ContainsAny(text, "+-")); err == nil {
			return int(n)
		}
	}
	f, ok := c.toFloat(c.args[0])
	if !ok {
		return c.argOr(1, 0)
	}
	n, fits := truncate(f)
	c.require(fits)
	return n
}
