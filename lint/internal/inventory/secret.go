package inventory

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// HoldsSecret reports whether a variable's value spells out what may be a password.
func HoldsSecret(name string, value *source.Node) bool {
	if value == nil || value.Kind != source.Scalar {
		return false
	}
	switch v := value.Value.(type) {
	case int:
		return v >= leastPIN && IsSecret(name)
	case string:
		return hasURLPassword(v) || v != "" && !isTemplated(v) && (IsSecret(name) && !pathOnHost.MatchString(v) || isVaultFile(value.Pos.Path))
	}
	return false
}

// pathOnHost tells where a key is kept from the key itself.
var pathOnHost = regexp.MustCompile(`^/(etc|opt|usr|var|srv|run|home|root)(/[\w.@-]+)+/?$`)

// leastPIN tells a password of digits from a count, such as password_min_length.
const leastPIN = 1000

func isTemplated(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// hasURLPassword recognises scheme://user:password@host.
func hasURLPassword(text string) bool {
	for _, rest, found := strings.Cut(text, "://"); found; _, rest, found = strings.Cut(rest, "://") {
		authority, _, _ := strings.Cut(rest, "/")
		user, _, hasUser := strings.Cut(authority, "@")
		if _, password, _ := strings.Cut(user, ":"); hasUser && password != "" && !isTemplated(password) {
			return true
		}
	}
	return false
}

// isVaultFile recognises the conventional group_vars/NAME/vault.yml, which may
// be decrypted for the moment.
func isVaultFile(path string) bool {
	if ownerOf(filepath.Base(path)) != "vault" {
		return false
	}
	folder := filepath.Base(filepath.Dir(filepath.Dir(path)))
	return folder == "group_vars" || folder == "host_vars"
}

// IsSecret reports whether a variable's name suggests a password, a token or a key.
func IsSecret(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
	if len(words) == 0 {
		return false
	}
	// These say where a secret is, or whether there is one.
	switch words[len(words)-1] {
	case "file", "path", "dir", "directory", "enabled":
		return false
	case "key", "keys":
		return true
	}
	for _, part := range []string{"password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "private_key", "privatekey"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	return slices.ContainsFunc(words, func(word string) bool { return word == "pass" || word == "pw" || word == "pwd" || word == "psk" })
}
