package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// HoldOptions are shared by the modules that place and release named holds.
type HoldOptions struct {
	Hold           string        `option:"hold" default:"default" doc:"The name of the hold: up to 64 letters, digits, dots, dashes and underscores. Several holds may be placed on one thing, which is free once the last is released."`
	Reason         string        `option:"reason" doc:"Why the hold is placed, for whoever finds it. Left out, a stored reason is kept."`
	RequireContent []Requirement `option:"require_content" doc:"Refuse the release while a file does not match. Given with the hold, it is stored and binds every later release; given with the release, it applies besides what is stored."`
	Force          bool          `option:"force" default:"false" doc:"Release even if a requirement is not met or the hold's record is damaged."`
}

// Requirement is one entry of require_content.
type Requirement struct {
	Path   string `option:"path,path" json:"path,omitempty" doc:"The absolute path of the file. Only \"kube_manifest_gate\" allows leaving it out, to mean the staged manifest."`
	Regexp string `option:"regexp,required" json:"regexp" doc:"A regular expression (RE2) that must be found in the file. \"^\" and \"$\" match at each line."`
}

// Validate checks the hold's name, which becomes a file name, and the reason.
func (o HoldOptions) Validate() error {
	if !ValidHoldName(o.Hold) {
		return fmt.Errorf("option hold must be 1 to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit, not %q", o.Hold)
	}
	const maxReason = 1000
	if len(o.Reason) > maxReason {
		return fmt.Errorf("option reason is %d bytes long; the limit is %d", len(o.Reason), maxReason)
	}
	return nil
}

// ValidHoldName reports whether name may name a hold.
func ValidHoldName(name string) bool {
	for i, r := range name {
		alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !alphanumeric && (i == 0 || !strings.ContainsRune("._-", r)) {
			return false
		}
	}
	return name != "" && len(name) <= 64
}

// Validate refuses a requirement that could never be checked.
func (r Requirement) Validate() error {
	if r.Path != "" && !strings.HasPrefix(r.Path, "/") {
		return fmt.Errorf("path must be absolute, not %q", r.Path)
	}
	_, err := r.Pattern()
	return err
}

// Pattern compiles the expression so that ^ and $ match at each line.
func (r Requirement) Pattern() (*regexp.Regexp, error) {
	if r.Regexp == "" {
		return nil, errors.New("regexp is empty, and would match any file")
	}
	if _, err := regexp.Compile(r.Regexp); err != nil {
		return nil, fmt.Errorf("regexp is not valid RE2 syntax: %w", err)
	}
	return regexp.Compile("(?m)" + r.Regexp)
}
