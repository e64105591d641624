//go:build e2e

package adoption

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/internal/need"
)

// TestPicture opens pages in Chromium. In each archive, visit.js uses the page
// through the helpers of testdata/visitor.js, and must see what seen.txt holds.
func TestPicture(t *testing.T) {
	t.Parallel()
	chromium := need.Command(t, "chromium")
	for name, arguments := range map[string]string{"rolling": "-i hosts.ini", "large": "", "odd": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, archive := newShell(t), "picture-"+name+".txtar"
			s.unpack(archive)
			page := s.exits(0, string(txtar.Parse([]byte(read(t, "testdata/"+archive))).Comment)+"interlock plan site.yml --format html "+arguments)
			if link := regexp.MustCompile(`<(link|img|script|iframe)[^>]+(src|href)=|@import|url\(`).FindString(page); link != "" {
				t.Errorf("the page loads something: %s", link)
			}
			before := "<script>" + read(t, "testdata/visitor.js") + "</script>"
			s.write("plan.html", strings.Replace(page, "<body>", "<body>"+before, 1)+"<script>{"+read(t, s.dir+"/visit.js")+"}</script>")

			// No name resolves, so Chromium's own background traffic goes nowhere.
			dom := s.exits(0, "HOME=$PWD timeout 300 "+chromium+" --headless --no-sandbox --disable-gpu --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND'"+
				" --disable-background-networking --user-data-dir=profile --window-size=1400,900 --dump-dom file://$PWD/plan.html 2> chromium.log || { cat chromium.log; false; }")
			_, seen, _ := strings.Cut(dom, `<pre id="seen">`)
			seen, _, _ = strings.Cut(seen, "</pre>")
			if diff := cmp.Diff(read(t, s.dir+"/seen.txt"), html.UnescapeString(seen)); diff != "" {
				t.Errorf("(-want +got)\n%s\nin full:\n%s", diff, html.UnescapeString(seen))
			}
		})
	}
}
