package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/interlock/interlock/lint/internal/source"
)

// writeAnnotations writes the workflow commands of GitHub Actions.
func (r Report) writeAnnotations(w io.Writer) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	annotate := func(level, rule string, pos source.Pos, text string) {
		fmt.Fprintf(w, "::%s file=%s,line=%d,col=%d,title=%s::%s\n",
			level, property.Replace(r.Path(pos.Path)), max(pos.Line, 1), max(pos.Column, 1), rule, data.Replace(text))
	}
	for _, f := range r.Findings {
		annotate(f.Severity.String(), f.Rule, f.Pos, r.story(f))
	}
	for _, problem := range r.Problems {
		annotate("error", unreadableRule, problem.Pos, r.sentence(problem.Message))
	}
}
