package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// identity is what a finding is, wherever the project is checked out and
// however its lines move. Baselines store its hash, so it must not change.
func (s *session) identity(finding Finding) string {
	code, _, _ := strings.Cut(finding.Excerpt, " #")
	return strings.Join([]string{
		finding.Rule,
		s.relative(finding.Pos.Path),
		s.portable(finding.Cause),
		strings.Trim(code, " \t-"),
	}, "\x00")
}

// fingerprint numbers the findings of one identity by their order in the file.
// Those in the baseline go first, so that the one added above them is the new
// one; weak ones go last, so that --strict renumbers nothing.
func (s *session) fingerprint(findings []Finding) {
	twins := map[string][]*Finding{}
	for i := range findings {
		for _, finding := range findings[i].withFolded() {
			identity := s.identity(*finding)
			twins[identity] = append(twins[identity], finding)
		}
	}
	for identity, group := range twins {
		slices.SortStableFunc(group, func(a, b *Finding) int {
			return cmp.Or(before(!a.Strict(), !b.Strict()), before(s.soundsAccepted(a.Finding), s.soundsAccepted(b.Finding)))
		})
		for i, finding := range group {
			sum := sha256.Sum256([]byte(identity + "\x00" + strconv.Itoa(i+1)))
			finding.Fingerprint = hex.EncodeToString(sum[:16])
		}
	}
}
