package effect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// phrase is a product's command that does more than make a request.
type phrase struct {
	words   []string
	kind    Kind
	product *product.Product
	// guarded marks a migration that leaves the old data as it is.
	guarded bool
	// validates is the product whose settings a Probe checks.
	validates string
	// edits is the file or folder that a Write changes.
	edits string
	// name is the effect's.
	name string
}

// phrases are the products' commands by their program, the longest first.
var phrases = sync.OnceValue(func() map[string][]phrase {
	byProgram := map[string][]phrase{}
	add := func(list string, like phrase) {
		for text := range strings.SplitSeq(list, ",") {
			if words := strings.Fields(text); len(words) > 0 {
				like.words = words[1:]
				byProgram[words[0]] = append(byProgram[words[0]], like)
			}
		}
	}
	for p := range product.All() {
		c := p.Commands
		add(c.Convert, phrase{kind: Migrate, product: p, guarded: true})
		add(c.Validate, phrase{kind: Probe, product: p, validates: p.Name})
		mainConfig, _, _ := strings.Cut(p.Config, " ")
		add(c.Edit, phrase{kind: Write, product: p, edits: mainConfig})
		add(c.Plug, phrase{kind: Write, product: p, edits: p.Plugins})
		add(c.Members, phrase{kind: Probe, product: p, name: Members})
		for kind, list := range [...]string{
			Backup: c.Backup, Restore: c.Restore, Migrate: c.Migrate, Wipe: c.Wipe, Bootstrap: c.Bootstrap, Reset: c.Reset, Join: c.Join,
			Leave: c.Leave, Start: c.Start, Stop: c.Stop, Restart: c.Restart, Reload: c.Reload, Wait: c.Wait, Probe: c.Local,
			Cordon: c.Cordon, Drain: c.Drain, Uncordon: c.Undrain, Use: c.Request, Opaque: c.Other,
		} {
			add(list, phrase{kind: Kind(kind), product: p})
		}
	}
	for _, list := range byProgram {
		slices.SortStableFunc(list, func(a, b phrase) int { return len(b.words) - len(a.words) })
	}
	return byProgram
})

// matches reports whether the phrase's words are among the arguments, in order.
func (p phrase) matches(args []string) bool {
	rest := p.words
	for _, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		if len(rest) > 0 && (strings.EqualFold(arg, rest[0]) || flag == rest[0]) {
			if rest = rest[1:]; len(rest) > 0 && value == rest[0] {
				rest = rest[1:]
			}
		}
	}
	return len(rest) == 0
}

var versionedSetup = regexp.MustCompile(`^postgresql-?([0-9.]+|\{\{.*\}\})-setup$`)

// ofProduct reads a command of a product's own tools.
func (c command) ofProduct() ([]Effect, bool) {
	name := strings.TrimSuffix(c.name, ".sh")
	if versionedSetup.MatchString(name) {
		name = "postgresql-setup"
	}
	// Some products bundle other tools, as in `k3s kubectl`.
	if len(c.args) > 0 && among(c.args[0], "kubectl crictl") {
		return c.run(c.args), true
	}
	for _, p := range phrases()[name] {
		if !p.matches(c.args) {
			continue
		}
		e := Effect{Kind: p.kind, Service: p.product.Name, Guarded: p.guarded, Name: p.name, Validates: p.validates}
		if c.has("--dry-run") {
			return one(Effect{Kind: Probe}), true
		}
		switch p.kind {
		case Opaque:
			return c.opaque(), true
		case Probe:
			if e.Remote = p.name == Members; !e.Remote {
				e.Service = ""
			}
		case Write:
			e = edited(p.edits)
		case Reload:
			e.IfRunning = true
		case Migrate, Restore, Wipe:
			e.Path = cleanPath(c.value("--data-dir", "--datadir", "-D", "--pgdata"))
			e.Remote = e.Path == "" && product.OfClient(name) != nil
		case Start, Restart:
			// A product's own control program returns once it has done the work.
			e.Awaited = !c.has("-W", "--no-wait", "-daemon")
		case Use:
			if e.Remote = true; c.onlyReads() {
				e.Kind = Probe
			}
		case Wait, Join, Leave, Cordon, Drain, Uncordon:
			e.Remote = true
		}
		return one(e), true
	}
	p := product.OfClient(name)
	if p == nil {
		return nil, false
	}
	if c.has("--version", "--help") || len(c.args) == 1 && among(c.args[0], "version -V -v") {
		return one(Effect{Kind: Probe}), true
	}
	if reloadsSettings(strings.Join(c.args, " ") + c.input) {
		return one(Effect{Kind: Reload, Service: p.Name, IfRunning: true}), true
	}
	e := Effect{Kind: Use, Service: p.Name, Remote: true}
	if c.onlyReads() {
		e.Kind = Probe
	}
	return one(e), true
}

// onlyReads judges a client's request by the first verb in it.
func (c command) onlyReads() bool {
	for _, arg := range append(slices.Clip(c.args), c.input) {
		if strings.HasPrefix(arg, "/") || isPlaceholder(arg) {
			continue
		}
		if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
			if !among(flag, "--execute --command --eval") {
				continue
			}
			arg = value
		}
		first, _, _ := strings.Cut(strings.TrimSpace(arg), " ")
		for word := range strings.FieldsFuncSeq(strings.ToLower(first), func(r rune) bool { return r < 'a' || r > 'z' }) {
			if isWriteVerb(word) {
				return false
			}
			if isReadVerb(word) {
				// get-or-create
				return !hasWord(first, "create")
			}
		}
	}
	return hasAnyWord(c.name, "isready check status") || c.has("-s") && len(c.operands("--cluster --format -f -n -k")) == 0
}

func isReadVerb(word string) bool {
	switch word {
	case "get", "list", "ls", "show", "describe", "status", "stat", "stats", "health", "healthcheck", "info", "ping", "select", "dump", "version", "versions",
		"check", "compare", "inspect", "query", "exists", "members", "tree", "df", "report", "search", "view", "read", "facts", "verify":
		return true
	}
	return false
}

func isWriteVerb(word string) bool {
	switch word {
	case "set", "unset", "put", "add", "create", "mk", "mkdir", "delete", "del", "rm", "remove", "drop", "alter", "update", "insert", "grant", "revoke",
		"enable", "disable", "apply", "install", "upgrade", "uninstall", "import", "start", "stop", "restart", "reload", "patch", "replace", "edit":
		return true
	}
	return false
}

// startsWithRead reports whether an action or a query begins with a verb that only reads.
func startsWithRead(text string) bool {
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	return isReadVerb(strings.ToLower(text[:end]))
}
