package module

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maskedText = "********"

// masker hides secrets in plain JSON values.
type masker struct {
	replacer *strings.Replacer
	// Declared keys stay whole: a password such as "name" must not garble them.
	declaredKeys map[string]bool
}

func newMasker(secrets []string, result any) masker {
	var spellings []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		spellings = append(spellings, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret),
			url.UserPassword("", secret).String()[1:])
		// A password read from a file ends in a newline that messages may lack.
		if trimmed := strings.TrimSpace(secret); trimmed != "" {
			spellings = append(spellings, trimmed)
		}
	}
	// Longest first, so that one secret inside another leaves no remainder.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, maskedText)
	}
	m := masker{strings.NewReplacer(pairs...), map[string]bool{}}
	for _, key := range strings.Fields("changed failed msg exception warnings diff before after before_header after_header") {
		m.declaredKeys[key] = true
	}
	m.declare(Returns(result))
	return m
}

func (m masker) declare(returns []Return) {
	for _, field := range returns {
		m.declaredKeys[field.Name] = true
		m.declare(field.Contains)
	}
}

func (m masker) mask(value any) any {
	switch value := value.(type) {
	case string:
		return m.replacer.Replace(value)
	case []any:
		masked := make([]any, len(value))
		for i, element := range value {
			masked[i] = m.mask(element)
		}
		return masked
	case map[string]any:
		masked := make(map[string]any, len(value))
		for key, element := range value {
			if !m.declaredKeys[key] {
				key = m.replacer.Replace(key)
			}
			masked[key] = m.mask(element)
		}
		return masked
	}
	return value
}

// keepSecret registers every text inside the value of a secret option.
func (t *Task) keepSecret(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			t.keepSecret(element)
		}
	case map[string]any:
		for _, element := range value {
			t.keepSecret(element)
		}
	case bool:
	default:
		if text, ok := asText(value); ok {
			t.Secret(text)
		}
	}
}
