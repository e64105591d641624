package simulate

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/inventory"
	"github.com/interlock/interlock/lint/internal/source"
)

// hideIfSecret makes a literal password a value that is never known.
func hideIfSecret(name string, node *source.Node) *source.Node {
	if inventory.HoldsSecret(name, node) {
		return &source.Node{Kind: source.Vault, Pos: node.Pos}
	}
	return node
}

// withoutSecrets does the same at every depth of a value that a user supplied.
func (w *walker) withoutSecrets(name string, node *source.Node) *source.Node {
	if node == nil || node.Kind != source.List && node.Kind != source.Map {
		return hideIfSecret(name, node)
	}
	masked := w.masked[node]
	if masked == nil {
		masked = &source.Node{Kind: node.Kind, Pos: node.Pos, Items: slices.Clone(node.Items), Fields: slices.Clone(node.Fields)}
		for i, item := range masked.Items {
			masked.Items[i] = w.withoutSecrets(name, item)
		}
		for i, field := range masked.Fields {
			masked.Fields[i].Value = w.withoutSecrets(field.Name, field.Value)
		}
		w.masked[node] = masked
	}
	return masked
}

// findHidden lists the names and paths that only no_log tasks give away.
func (t *Timeline) findHidden() {
	private := map[string]bool{}
	for _, event := range t.Events {
		if event.Step.NoLog {
			for _, subject := range append(event.Subjects(), event.Delegate) {
				private[subject] = true
			}
		}
	}
	if len(private) == 0 {
		return
	}
	t.dropWhatIsShown(private)
	for subject := range private {
		// The name of a product is no secret, and is often a part of other names.
		if known := product.OfService(subject); len(subject) > 2 && (known == nil || known.Name != subject) {
			t.hidden = append(t.hidden, subject)
		}
	}
	// The longest first, so that no part of one is left over.
	slices.SortFunc(t.hidden, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

// dropWhatIsShown takes from some subjects what is shown anyway: the hosts of plays, the names of tasks and what
// other tasks act on, whole and in their parts.
func (t *Timeline) dropWhatIsShown(private map[string]bool) {
	seen := map[string]bool{}
	drop := func(text string) {
		if seen[text] {
			return
		}
		seen[text] = true
		for dir := text; len(dir) > 1; dir = path.Dir(dir) {
			delete(private, dir)
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			delete(private, word)
		}
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < utf8.RuneSelf && !isNameByte(byte(r)) }) {
			delete(private, name)
		}
	}
	for _, play := range t.Plays {
		drop(play.Pattern)
	}
	for _, step := range t.Steps {
		drop(step.Name)
	}
	for _, event := range t.Events {
		if !event.Step.NoLog {
			for _, subject := range append(event.Subjects(), event.Delegate) {
				drop(subject)
			}
		}
	}
}

func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '_'
}

// Redact makes a text fit to show: [Unmarked], and without tokens in URLs or what came from tasks under no_log.
func (t *Timeline) Redact(text string) string {
	for _, subject := range t.hidden {
		text = replaceWord(text, subject, "(no_log)")
	}
	return effect.WithoutTokens(Unmarked(text))
}

// Unmarked drops the marks that tell placeholders apart, which differ from walk to walk.
func Unmarked(text string) string {
	if !strings.Contains(text, "#") {
		return text
	}
	return placeholderMark.ReplaceAllString(text, "}}")
}

var placeholderMark = regexp.MustCompile(`#[0-9a-z]+\}\}`)

// replaceWord replaces a text only where it is not part of a longer name.
func replaceWord(text, word, replacement string) string {
	isLetter := func(at int) bool { return at >= 0 && at < len(text) && isNameByte(text[at]) }
	for from := 0; ; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return text
		}
		at += from
		if from = at + len(word); !isLetter(at-1) && !isLetter(from) {
			text, from = text[:at]+replacement+text[from:], at+len(replacement)
		}
	}
}
