package collection

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/need"
)

func TestPagesLinkOnlyToWhatIsPacked(t *testing.T) {
	files, err := Assemble(need.Checkout(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^)#:]+)[)#]`)
	packed, links := files.paths(), 0
	for name, file := range files {
		if !strings.HasSuffix(name, ".md") {
			continue
		}
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(string(file.Data), ""), -1) {
			links++
			if !slices.Contains(packed, path.Join(path.Dir(name), match[1])) {
				t.Errorf("%s links to %s, which the collection lacks", name, match[1])
			}
		}
	}
	if links == 0 {
		t.Error("found no link")
	}
}
