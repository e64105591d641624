//go:build e2e

package inventory

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
)

// generator makes inventories from few names, so that their parts collide.
type generator struct {
	*rand.Rand
	files tree
}

func newGenerator(seed uint64) *generator { return &generator{rand.New(rand.NewPCG(seed, 0)), tree{}} }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
func (g *generator) oneIn(n int) bool              { return g.IntN(n) == 0 }

// some joins between least and most results of part.
func (g *generator) some(least, most int, separator string, part func() string) string {
	parts := make([]string, least+g.IntN(most-least+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

var (
	groupNames    = []string{"site", "east", "web", "db", "k8s-node", "Web", "db.eu", "é"}
	hostNames     = []string{"a", "b", "n1", "n2", "n03", "x-b", "h.example.test", "10.0.0.2", "localhost", "fe80::1", "hôte", "odd_"}
	variableNames = []string{"u", "v", "w", "ansible_port"}
)

func (g *generator) hostEntry() string {
	if g.oneIn(150) {
		return g.pick("n[1:", "n[01:3]", "n[c:a]", "n[1]", "n[1:2:0]", "n[a:3]", "n[1:]")
	}
	entry := g.pick(hostNames...)
	if g.oneIn(3) {
		entry = g.pick("n[1:3]", "n[01:05:2]", "n[:2]", "n[3:1]", "x-[a:c]", "x-[y:B:2]", "10.0.[0:1].[1:2]", "[a:b]", "n[9:11].é", "fe80::[1:2]", "[fe80::1]:22")
	}
	if g.oneIn(5) && !strings.Contains(entry, "::") {
		entry += g.pick(":22", ":2222", ":0")
	}
	return entry
}

func (g *generator) pythonValue(depth int) string {
	item := func() string { return g.pythonValue(depth + 1) }
	switch g.IntN(12 + 8*depth) {
	case 0:
		return "[" + g.some(0, 3, g.pick(",", ", "), item) + "]"
	case 1:
		return "(" + g.some(1, 2, ",", item) + g.pick(")", ",)")
	case 2:
		return "{" + g.some(0, 2, ", ", func() string { return g.pick("'k'", `"j"`) + ": " + item() }) + "}"
	case 3:
		return g.some(1, 4, "", func() string { return g.pick("0", "1", "9", "_", ".", "-", "+", "x", "o", "b", ",", "e") })
	}
	return g.pick("1", "-2", "010", "0x1F", "0o17", "1_0", "3.10", "1e3", ".5", "True", "False", "None", "true", "no", "word", "", "é", "a b", "a=b", "1, 2",
		"'q'", `"1"`, `'it\'s'`, `'a' "b"`, `'\t\x41\101\d\u00e9'`, `r'\n'`, `u'u'`, `'''t'''`, "x#y", "5 # c", "x ; c", "10.0.0.1", "/a/b", "'{{ u }}'", "- 1")
}

func (g *generator) shellWord(text string) string {
	if !strings.ContainsAny(text, ` '"\`) && !g.oneIn(3) {
		return text
	}
	switch g.IntN(3) {
	case 0:
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	case 1:
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(text) + `"`
	}
	return strings.NewReplacer(" ", `\ `, `"`, `\"`, "'", `\'`, `\`, `\\`).Replace(text)
}

func (g *generator) iniHosts() string {
	return g.some(0, 3, "\n", func() string {
		return g.hostEntry() + g.some(0, 2, "", func() string {
			return g.pick(" ", "\t", "  ") + g.pick(variableNames...) + "=" + g.shellWord(g.pythonValue(0))
		}) + g.pick("", "", " # note", "\t")
	})
}

func (g *generator) iniVars() string {
	return g.some(0, 3, "\n", func() string {
		if g.oneIn(6) {
			return "ansible_group_priority=" + g.pick("0", "2", "'5'")
		}
		return g.pick(variableNames...) + g.pick("=", " = ", "=\t") + g.pythonValue(0)
	})
}

func (g *generator) ini() string {
	var sections []string
	used := slices.DeleteFunc(slices.Clone(groupNames), func(string) bool { return g.oneIn(2) })
	for i, name := range used {
		// Children come later in the list, so that there is seldom a cycle.
		if later := used[i+1:]; len(later) > 0 && g.oneIn(2) {
			sections = append(sections, "["+name+":children]\n"+g.some(1, 3, "\n", func() string { return g.pick(later...) + g.pick("", " # note") }))
		}
		sections = append(sections, "["+name+g.pick("]", "]", ":hosts]", "] # note")+"\n"+g.iniHosts())
		if g.oneIn(2) {
			sections = append(sections, "["+name+":vars]\n"+g.iniVars())
		}
	}
	sections = append(sections, g.pick("[all:vars]\n"+g.iniVars(), "[ungrouped:vars]\n"+g.iniVars(), "[all]\n"+g.iniHosts(), "[ungrouped]\n"+g.iniHosts()))
	if g.oneIn(15) {
		sections = append(sections, g.pick("[db:children]\nsite", "[web:children]\nabsent", "[absent:vars]\nu=1", "[web:var]", "[web ]", "[web]\na u",
			"[web]\na u='", "[web]\na ; note", "[all:vars]\nu", "[web]\na:", "[web:children]\nall", "[web] ; note"))
	}
	g.Shuffle(len(sections), func(i, j int) { sections[i], sections[j] = sections[j], sections[i] })
	text := g.pick("", "; note\n", "# note\n", "a\n", "b\n") + strings.Join(sections, g.pick("\n", "\n\n  ", "\n; note\n"))
	return g.saved(text)
}

func (g *generator) saved(text string) string {
	return strings.ReplaceAll(text+g.pick("", "\n"), "\n", g.pick("\n", "\n", "\r\n"))
}

func (g *generator) yamlValue() string {
	if g.oneIn(5) {
		return g.pick("0", "1", "7", "9", "+", "-1", ".1") + g.some(1, 3, "", func() string { return g.pick("0", "1", "8", "_1", ".", ":3", "e+1", "x1", "b1") })
	}
	return g.pick("1", "yes", "Off", "y", "~", "", "0644", "1:30", "3.10", "1e3", "'1'", "word", "é", `"a\tb\/"`, "[1, no, x]", "{k: 1, k: 2}", "{<<: {k: 1, j: 1}, j: 2}",
		"[&x {k: on}, *x]", "'{{ u }}'", "!unsafe '{{ u }}'", "!!str 5", "2024-01-02", "{url: http://h/?q=1}", `!vault "$ANSIBLE_VAULT;1.1;AES256\n3132"`)
}

func (g *generator) yamlVars(indent string) string {
	var out strings.Builder
	for range g.IntN(3) {
		// An anchor's name may be used only once in a file.
		value := strings.NewReplacer("&x", "&x%[1]d", "*x", "*x%[1]d").Replace(g.yamlValue())
		fmt.Fprintf(&out, "%s%s: %s\n", indent, g.pick(variableNames...), strings.ReplaceAll(value, "%[1]d", fmt.Sprint(g.Uint32())))
	}
	return out.String()
}

func (g *generator) yamlGroup(name, indent string, later []string) string {
	text := indent + name + ":\n"
	for _, section := range g.Perm(3)[g.IntN(3):] {
		switch section {
		case 0:
			text += indent + "  hosts:\n" + g.some(0, 3, "", func() string {
				return indent + "    '" + g.hostEntry() + "':\n" + g.yamlVars(indent+"      ")
			})
		case 1:
			text += indent + "  vars:\n" + g.yamlVars(indent+"    ") + g.pick("", "", indent+"    ansible_group_priority: 3\n")
		case 2:
			text += indent + "  children:\n"
			for i, child := range later {
				if g.oneIn(4) {
					text += g.yamlGroup(child, indent+"    ", later[i+1:])
				}
			}
		}
	}
	return text
}

func (g *generator) yaml() string {
	text := g.pick("", "---\n", "\ufeff", "# note\n") + g.yamlGroup("all", "", groupNames)
	for i, name := range groupNames {
		if g.oneIn(4) {
			text += g.yamlGroup(name, "", groupNames[i+1:])
		}
	}
	return g.saved(text)
}

func (g *generator) json() string {
	return fmt.Sprintf("{\n\t%q: {\"hosts\": {%q: %s, %q: null}, \"vars\": {\"v\": %s}}}",
		g.pick(groupNames...), g.hostEntry(), g.jsonVars(), g.hostEntry(), g.jsonVars())
}

func (g *generator) jsonVars() string {
	return fmt.Sprintf(`{%q: %s}`, g.pick(variableNames...), g.pick("1e3", `"no"`, `"\u00e9\/"`, "[1, 2.50, null]", "true"))
}

// inventoryFile leaves out the extension .ini, which the oldest Ansible skips in a folder.
func (g *generator) inventoryFile(dir string) string {
	name := path.Join(dir, g.pick("hosts", "10-first", "my hosts", "z"))
	switch g.IntN(5) {
	case 0, 1:
		name += g.pick("", ".inv")
		g.files[name] = g.ini()
	case 2, 3:
		name += g.pick("", ".yml", ".yaml")
		g.files[name] = g.yaml()
	default:
		name += ".json"
		g.files[name] = g.json()
	}
	return name
}

func (g *generator) varsFolders(dir string) {
	for range g.IntN(6) {
		base := path.Join(dir, "group_vars", g.pick(append(groupNames[:len(groupNames):len(groupNames)], All, All, Ungrouped)...))
		if g.oneIn(3) {
			base = path.Join(dir, "host_vars", g.pick(hostNames...))
		}
		name := base + g.pick(".yml", ".yaml", ".json", ".bak", "/a.yml", "/b", "/c/d.yaml", "/.hidden", "/e.txt", "/f~")
		if g.files[name] = g.saved(g.yamlVars("")); strings.HasSuffix(name, ".json") {
			g.files[name] = g.jsonVars()
		}
	}
}

func (g *generator) inventory() question {
	q := question{files: g.files}
	for i := range 1 + g.IntN(5)/2 {
		dir := fmt.Sprint("inventory ", i)
		switch g.IntN(6) {
		case 0:
			q.Sources = append(q.Sources, g.some(1, 3, g.pick(",", " , "), func() string { return g.hostEntry() })+",")
		case 1, 2:
			g.inventoryFile(dir)
			g.inventoryFile(path.Join(dir, g.pick("", "more")))
			g.files[path.Join(dir, g.pick("notes.md", "hosts~", ".hidden", "old.retry", "ansible.cfg"))] = "[not an inventory]"
			q.Sources = append(q.Sources, dir)
		default:
			q.Sources = append(q.Sources, g.inventoryFile(dir))
		}
		g.varsFolders(dir)
	}
	if g.oneIn(3) {
		q.Playbook = "play"
		g.varsFolders(q.Playbook)
	}
	return q
}

// patterns nests groups along a single line. With several, Ansible's order of
// hosts changes from run to run.
func (g *generator) patterns(count int) question {
	text := "[site:children]\nweb\neast\n[east:children]\ndb\nk8s-node\n"
	for _, name := range groupNames {
		text += "[" + name + "]\n" + g.some(0, 4, "\n", func() string { return g.pick(append([]string{"db.eu", "web"}, hostNames...)...) }) + "\n"
	}
	g.files["hosts"] = text
	g.files["retry"] = g.some(0, 3, "\n", g.term)
	q := question{files: g.files, Sources: []string{"hosts"}}
	pattern := func() string { return g.some(1, 3, g.pick(",", ":", ", ", " "), g.term) }
	for range count {
		q.Queries = append(q.Queries, [2]string{pattern(), g.pick("", "", "", pattern(), "@retry", "@retry,"+g.term())})
	}
	return q
}

func (g *generator) term() string {
	name := g.pick(g.pick(groupNames...), g.pick(groupNames...), g.pick(hostNames...), g.pick(All, "*", Ungrouped, "absent", "localhost"),
		g.pick("n*", "*b", "?", "[wW]eb", "n[!1]", "*.*", "[a-c]*", "[c-a]", "n[", "h?te", "[]a]", `~n\d+`, "~(web|db)$", "~.*e", "~b"))
	if g.oneIn(4) {
		name += g.pick("[0]", "[1]", "[-1]", "[0:1]", "[1:]", "[1:9]", "[0:0]", "[1:0]", "[2:1]", "[0-1]", "[:1]", "[7]")
	}
	return g.pick("", "", "", "", "!", "&") + name
}
