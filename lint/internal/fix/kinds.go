package fix

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/rules"
	"github.com/interlock/interlock/lint/internal/source"
)

var makers = map[rules.FixKind]func(*document, rules.Fix) draft{
	rules.AddNotify: addNotify, rules.CorrectNotify: correctNotify, rules.SetRestarted: setRestarted,
	rules.AddDaemonReload: addDaemonReload, rules.MoveBefore: moveBefore, rules.AddFlush: addFlush, rules.AddBool: addBool,
}

var (
	closingBrace   = regexp.MustCompile(` *\}`)
	closingBracket = regexp.MustCompile(` *\]`)
	started        = regexp.MustCompile(`\bstarted\b`)
	// stateOption is in options that are written as name=value.
	stateOption = regexp.MustCompile(`\bstate=['"]?\w+['"]?`)
)

// taskAt returns the task at a position and the list that holds it, or nil.
func (d *document) taskAt(pos source.Pos) (task, list *source.Node) {
	if way := d.find(pos, source.Map); len(way) >= 2 && way[len(way)-2].Kind == source.List {
		return way[len(way)-1], way[len(way)-2]
	}
	return nil, nil
}

func becomes(value any) func(any) any { return func(any) any { return value } }

// addField offers to give a map one more entry: on a line after the last, or within its braces.
func (d *document) addField(to *source.Node, name string, value any, spelt, summary string) draft {
	last, entry := d.lastLine(to), name+": "+spelt
	ways := [][]Edit{{d.above(last+1, spaces(to.Pos.Column-1)+entry)}}
	return draft{summary, to, func(old any) any {
		fields, _ := old.(map[string]any)
		fields[name] = value
		return fields
	}, append(ways, d.atEach(to, last, closingBrace, ", "+entry, "")...)}
}

func addNotify(d *document, f rules.Fix) draft {
	task, _ := d.taskAt(f.At)
	summary, notified := "notify "+f.Text, task.Get("notify")
	switch {
	case task == nil:
		return draft{}
	case notified == nil && slices.ContainsFunc(d.find(f.At, source.Map), func(block *source.Node) bool { return block.Get("notify") != nil }):
		return draft{} // its own would replace the block's
	case notified == nil:
		return d.addField(task, "notify", f.Text, scalar(f.Text, ""), summary)
	case len(notified.AsList()) == 0:
		return draft{}
	}
	final := notified.AsList()[len(notified.AsList())-1]
	at, line := d.offset(final.Pos), final.Pos.Line
	name, lead := scalar(f.Text, d.text[at:]), d.text[d.startOf(line):at]
	if notified.Kind == source.List {
		ways := append([][]Edit{{d.above(line+1, lead+name)}}, d.atEach(final, d.lastLine(task), closingBracket, ", "+name, "")...)
		return draft{summary, notified, func(old any) any { items, _ := old.([]any); return append(items, f.Text) }, ways}
	}
	dash, key := spaces(task.Pos.Column+1)+"- ", d.startOf(line)+len(strings.TrimRight(lead, " "))
	return draft{summary, notified, becomes([]any{notified.Value, f.Text}), [][]Edit{{{Start: key, End: at, Text: d.eol + dash}, d.above(line+1, dash+name)}}}
}

func correctNotify(d *document, f rules.Fix) draft {
	way := d.find(f.At, source.Scalar)
	if way == nil {
		return draft{}
	}
	name, from := way[len(way)-1], d.offset(f.At)
	at := strings.Index(d.text[from:], name.Text())
	if at < 0 {
		return draft{}
	}
	start, end := from+at, from+at+len(name.Text())
	ways := [][]Edit{{{Start: start, End: end, Text: f.Text}}, {{Start: start, End: end, Text: scalar(f.Text, "")}}}
	return draft{"notify " + f.Text + ", not " + name.Text(), name, becomes(f.Text), ways}
}

// optionsOf returns the options of a task that uses one of some modules, or nil.
func optionsOf(task *source.Node, modules ...string) *source.Node {
	for _, module := range modules {
		for _, prefix := range []string{"", "ansible.builtin.", "ansible.legacy."} {
			if options := task.Get(prefix + module); options != nil {
				return options
			}
		}
	}
	return nil
}

func setRestarted(d *document, f rules.Fix) draft {
	task, _ := d.taskAt(f.At)
	state := optionsOf(task, "service", "systemd", "systemd_service", "sysvinit")
	text := stateOption.ReplaceAllStringFunc(state.Text(), func(option string) string { return started.ReplaceAllString(option, "restarted") })
	if state.Get("state").Text() == "started" {
		state, text = state.Get("state"), "restarted"
	}
	if text == state.Text() {
		return draft{}
	}
	return draft{"say `state: restarted`", state, becomes(text), d.atEach(state, d.lastLine(task), started, "re", "")}
}

// addDaemonReload leaves alone a task that uses `service`, which has no such option.
func addDaemonReload(d *document, f rules.Fix) draft {
	const summary = "add `daemon_reload: true`"
	task, _ := d.taskAt(f.At)
	switch options := optionsOf(task, "systemd", "systemd_service"); {
	case options == nil || options.Get("daemon_reload") != nil || options.Get("daemon-reload") != nil || strings.Contains(options.Text(), "daemon"):
		return draft{}
	case options.Kind == source.Map:
		return d.addField(options, "daemon_reload", true, "true", summary)
	case stateOption.MatchString(options.Text()):
		const option = " daemon_reload=true"
		return draft{summary, options, becomes(stateOption.ReplaceAllString(options.Text(), "${0}"+option)), d.atEach(options, d.lastLine(task), stateOption, "", option)}
	}
	return draft{}
}

func moveBefore(d *document, f rules.Fix) draft {
	moved, list := d.taskAt(f.At)
	target, same := d.taskAt(f.Before)
	if moved == nil || list != same {
		return draft{}
	}
	from, to := slices.Index(list.Items, moved), slices.Index(list.Items, target)
	if from <= to {
		return draft{}
	}
	// The blank lines above it come to stand below it.
	var lines, blanks []string
	first, last := d.firstLine(moved), d.lastLine(moved)
	for n := first; n <= last; n++ {
		lines = append(lines, d.line(n))
	}
	for ; first > 1 && isBlank(d.line(first-1)); first-- {
		blanks = append(blanks, "")
	}
	ways := [][]Edit{{d.above(d.firstLine(target), append(lines, blanks...)...), {Start: d.startOf(first), End: d.startOf(last + 1)}}}
	return draft{"move the handler " + moved.Get("name").Text() + " up", list, func(old any) any {
		items, _ := old.([]any)
		return slices.Concat(items[:to], items[from:from+1], items[to:from], items[from+1:])
	}, ways}
}

func addFlush(d *document, f rules.Fix) draft {
	const name = "Run the handlers that are pending"
	task, list := d.taskAt(f.At)
	if task == nil || filepath.Base(filepath.Dir(d.path)) == "handlers" {
		return draft{}
	}
	way := d.find(f.At, source.Map)
	if slices.ContainsFunc(way, func(play *source.Node) bool { return slices.Contains(way, play.Get("handlers")) }) {
		return draft{} // Ansible refuses a flush in a handler
	}
	module := "meta"
	if strings.Contains(d.text, "ansible.builtin.") {
		module = "ansible.builtin.meta"
	}
	first, depth := d.firstLine(task), task.Pos.Column-1
	dash := indentOf(d.line(first))
	lines := []string{spaces(dash) + "-" + spaces(depth-dash-1) + "name: " + name, spaces(depth) + module + ": flush_handlers"}
	flush := map[string]any{"name": name, module: "flush_handlers"}
	// Whatever tags select the task must select its flush.
	var tags []any
	var spelt []string
	for _, tag := range task.Get("tags").AsList() {
		tags, spelt = append(tags, tag.Text()), append(spelt, scalar(tag.Text(), ""))
	}
	if tags != nil {
		flush["tags"], lines = tags, append(lines, spaces(depth)+"tags: ["+strings.Join(spelt, ", ")+"]")
	}
	if first > 1 && isBlank(d.line(first-1)) {
		lines = append(lines, "")
	}
	return draft{"add a flush of the handlers", list, func(old any) any {
		items, _ := old.([]any)
		return slices.Insert(items, slices.Index(list.Items, task), any(flush))
	}, [][]Edit{{d.above(first, lines...)}}}
}

// addBool needs the variable to stand once in the condition, and on its own.
func addBool(d *document, f rules.Fix) draft {
	way := d.find(f.At, source.Scalar)
	if way == nil {
		return draft{}
	}
	condition, quoted := way[len(way)-1], regexp.QuoteMeta(f.Text)
	name := regexp.MustCompile(`\b` + quoted + `\b`)
	alone := regexp.MustCompile(`(^|\(|\{\{|\b(not|and|or)\s)\s*` + quoted + `\s*($|\)|\}\}|\s(and|or)\b)`)
	if text := condition.Text(); len(name.FindAllString(text, -1)) != 1 || !alone.MatchString(text) {
		return draft{}
	}
	const mostLines = 10
	return draft{"write `" + f.Text + " | bool`", condition, becomes(name.ReplaceAllString(condition.Text(), "${0} | bool")),
		d.atEach(condition, f.At.Line+mostLines, name, "", " | bool")}
}
