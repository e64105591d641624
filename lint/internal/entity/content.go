package entity

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect"
	"github.com/interlock/interlock/lint/internal/effect/product"
	"github.com/interlock/interlock/lint/internal/parallel"
)

// IsFixed reports whether a change seems to be the same in every run, so that
// after the first it happens only when somebody edits the project.
func IsFixed(e *Event) bool {
	if e.Kind != effect.Write {
		return e.Kind == effect.Remove
	}
	content := e.Content()
	varies := slices.ContainsFunc(content.Variables, isSetting)
	switch {
	case strings.Contains(e.Source, "://"):
		followsUpstream := effect.HasAnyWord(e.Source, "latest master main head stable") || e.Tool == "git"
		return !followsUpstream && !varies
	case effect.IsCertificate(e.Path) || effect.IsKeyStore(e.Path):
		return e.From != "" // they expire, but whatever renews one on the host has to copy it too
	case e.Templated:
		return content.File != "" && !hasSettings(content.Text)
	case content.File != "":
		return true
	case e.Tree && effect.IsScratch(e.From) && len(content.Variables) == 0:
		version, _ := e.Version()
		return version != "" // one release, as with a download of it
	case e.From != "":
		// A copy or a link on the host follows what it is made from, which is a release if it is a program.
		return e.Unit != nil || effect.IsConfigName(e.Path) || strings.HasPrefix(e.Path, "/etc/")
	case e.Source != "":
		return e.Verbatim && e.Step.Looped && !varies
	}
	return (e.Edit || e.Inline) && !varies
}

// IsSetOnce recognises what is seldom changed once a host is set up, even where a variable
// could change it: a line in a file that is not the project's, a private key or CA, a link with no version.
func IsSetOnce(e *Event) bool {
	version, _ := e.Version()
	base := path.Base(e.Path)
	isRoot := effect.IsCertificate(e.Path) && (effect.HasAnyWord(base, "ca") || path.Ext(base) == ".pub" || path.Ext(base) == ".key")
	isLine := e.Edit && !strings.HasPrefix(e.Tool, "firewall")
	isPlainLink := e.Tool == "file" && version == "" && !effect.HasAnyWord(e.From, "version release")
	return e.Kind == effect.Write && (isLine || isRoot || isPlainLink)
}

var (
	// variable finds the first name in an expression or a statement, with its attributes.
	variable   = regexp.MustCompile(`\{(?:\{-?\s*\(*|%-?\s*(?:if|elif|for .*? in|include)\s+(?:not\s+)?\(*)['"]?([A-Za-z_][\w.]*)`)
	expression = regexp.MustCompile(`\{\{.*?\}\}|\\\n`)
	comment    = regexp.MustCompile(`(?m)^\s*[#;].*$|(?s)\{#.*?#\}`)
)

// settingsIn remembers each template, which many plays write.
var settingsIn parallel.Memo[string, bool]

func hasSettings(template string) bool {
	return settingsIn.Get(template, func() bool {
		return slices.ContainsFunc(variable.FindAllStringSubmatch(comment.ReplaceAllString(template, ""), -1), func(match []string) bool {
			return isSetting(match[1])
		})
	})
}

var launchLine = regexp.MustCompile(`(?m)^.*\b(?:ExecStart|Environment|Listen\w+)=(?:.*\\\n)*.*`)

// IsLauncher recognises a unit that only launches its program. One that has a long command
// line, or several settings, is the service's configuration too, and changes as that does.
func IsLauncher(e *Event) bool {
	const longLine, several = 6, 3
	if e.Unit == nil || e.Unit.DropIn || e.Edit {
		return false
	}
	text := e.Content().Text
	lines := launchLine.FindAllString(text, -1)
	var settings []string
	for _, line := range lines {
		isLongCommand := strings.Contains(line, "ExecStart=") && len(strings.Fields(expression.ReplaceAllString(line, "x"))) >= longLine
		if isLongCommand || strings.Contains(line, "{%") {
			return false
		}
		for _, match := range variable.FindAllStringSubmatch(line, -1) {
			if isSetting(match[1]) {
				settings = appendNew(settings, match[1])
			}
		}
	}
	return lines != nil && len(settings) < several && !strings.Contains(text, "{% for")
}

// places end the names of variables that say where a service lives and who runs it. They are chosen once.
var places = strings.Fields(`user username group owner uid gid dir directory folder path home root prefix location
	bin binary executable file description service managed item`)

func isSetting(name string) bool {
	isFact := strings.HasPrefix(name, "ansible_") || strings.HasPrefix(name, "inventory_hostname")
	name = strings.TrimSuffix(strings.ToLower(name), "_name")
	return !isFact && name != "item.name" && !slices.Contains(places, name[strings.LastIndexAny(name, "_.")+1:])
}

// namesFile reports whether a configuration names a file.
func (w *World) namesFile(config *Event, file string) bool {
	text, base := config.Content().Text, path.Base(file)
	if strings.Contains(text, base) {
		for line := range strings.Lines(text) {
			if strings.Contains(line, base) && !strings.Contains(line, "{%") && strings.Contains(config.Render(line), file) {
				return true
			}
		}
	}
	rendered, known := w.fileLines[config]
	if !known {
		for _, line := range linesAboutFiles.Get(text, func() []string { return findLinesAboutFiles(text) }) {
			rendered += config.Render(line)
		}
		w.fileLines[config] = rendered
	}
	return strings.Contains(rendered, file)
}

// includesByPattern reports whether a configuration takes in all files of a kind from the folder of one.
func includesByPattern(config *Event, file string) bool {
	text := config.Content().Text
	return slices.ContainsFunc(includePatterns.Get(text, func() [][]string { return includeLine.FindAllStringSubmatch(text, -1) }), func(match []string) bool {
		matches, _ := path.Match(config.Render(match[1]), file) // a broken pattern takes in nothing
		return matches
	})
}

var (
	includeLine     = regexp.MustCompile(`(?mi)^\s*include\w*\s+"?([^;"\n]*/\*[\w.]*)`)
	includePatterns parallel.Memo[string, [][]string]
)

var linesAboutFiles parallel.Memo[string, []string]

// findLinesAboutFiles returns the lines of a template in which a variable may name a certificate or an included file.
func findLinesAboutFiles(template string) (lines []string) {
	const words = "ssl tls cert certificate crt key keystore keytab include"
	for line := range strings.Lines(template) {
		if strings.Contains(line, "{{") && !strings.Contains(line, "{%") && effect.HasAnyWord(line, words) {
			lines = append(lines, line+"\n")
		}
	}
	return lines
}

// RestartSetting returns a setting that varies in a written file and that a reload does not take up, or "".
func RestartSetting(e *Event) string {
	owner, _ := product.OfPath(e.Path)
	switch {
	case e.Edit || e.Inline:
		return e.RestartSetting
	case owner == nil || owner.RestartSettings == "" || !e.Templated:
		return ""
	}
	text := e.Content().Text
	for line := range strings.Lines(e.Rendered()) {
		name, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "=", " ")), " ")
		if name != "" && slices.Contains(strings.Fields(owner.RestartSettings), name) && !strings.Contains(text, line) {
			return name
		}
	}
	return ""
}

// isServed reports whether a configuration beside a write names its file, or its folder, as one to read for each request.
func (w *World) isServed(write *Event) bool {
	if effect.IsConfigName(write.Path) {
		return false
	}
	r := w.roleOf(write)
	if r.served == nil {
		r.served = []string{}
		for _, config := range first(r.notifying) {
			for line := range strings.Lines(config.Content().Text) {
				if effect.NamesFilePerRequest(line) {
					r.served = append(r.served, strings.Fields(config.Render(line))...)
				}
			}
		}
	}
	return slices.ContainsFunc(r.served, func(word string) bool { return effect.Under(write.Path, strings.Trim(word, `;"`)) })
}

var section = regexp.MustCompile(`(?m)^\s*\[([\w.-]+)\]`)

// isForClients recognises an option file whose sections are all for other programs than a product's server.
func isForClients(write *Event, owner *product.Product) bool {
	if owner.ClientSections == "" || write.Edit || write.Kind != effect.Write {
		return false
	}
	text := write.Content().Text
	sections := section.FindAllStringSubmatch(text, -1)
	return sections != nil && !strings.Contains(text, "include") && !strings.Contains(text, "[{{") && !slices.ContainsFunc(sections, func(match []string) bool {
		return !slices.Contains(strings.Fields(owner.ClientSections), match[1])
	})
}
