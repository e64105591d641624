package inventory

import (
	"slices"
	"strings"
)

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
	return words[0] == "vault" && len(words) > 1 && !slices.Contains(vaultServerWords, words[1]) ||
		slices.ContainsFunc(words, func(word string) bool { return word == "pass" || word == "pw" || word == "pwd" || word == "psk" })
}

// vaultServerWords tell the settings of a Vault server from the convention of
// starting encrypted variables with "vault_".
var vaultServerWords = []string{"version", "service", "systemd", "config", "bin", "data", "home", "port", "group"}
