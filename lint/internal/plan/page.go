package plan

import (
	_ "embed" // for the page's parts
	"encoding/json"
	"html"
	"io"
	"strings"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/run.js
	runJS string
	//go:embed page/lanes.js
	lanesJS string
	//go:embed page/page.js
	pageJS string
)

func (p Plan) writePage(w io.Writer) error {
	data, err := json.Marshal(p.picture()) // which escapes <, so no text can end the script
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer(
		"{{title}}", html.EscapeString(p.Style.Path(p.Timeline.Path)),
		"{{data}}", string(data),
		"/*style*/", pageCSS,
		"/*script*/", runJS+lanesJS+pageJS,
	).WriteString(w, pageHTML)
	return err
}
