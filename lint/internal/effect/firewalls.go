package effect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/effect/product"
)

// Access is what a change does to the way into its host.
type Access struct {
	// Firewall is the one that is changed.
	Firewall string
	// Allows is the port or service that a rule lets in, or AnyPort.
	Allows string
	// From is whom a rule lets in, or "" for anybody.
	From string
	// Denies sets a default of deny, and Opens one of allow. Enables puts the firewall in force, and Disables lifts it.
	Denies, Opens, Enables, Disables bool
	// Rule tells one of firewalld's rules from another, whether it is set for now or for good.
	Rule string
	// MovesTo is the port that a Write gives to sshd.
	MovesTo string
}

// AnyPort is what a rule allows that names no port.
const AnyPort = "any"

// LetsIn reports whether a rule admits connections to the port of sshd. What is not known is taken to.
func (a Access) LetsIn(port string) bool {
	return a.Allows == AnyPort || a.IsForLoginPort() || hasAnyWord(product.Fold(a.Allows), "ssh openssh sshd") && (port == "22" || Unknown(a.Allows)) ||
		slices.Contains(WordsOf(a.Allows), port) || a.Allows == port || isInRange(port, a.Allows)
}

var portRange = regexp.MustCompile(`\b(\d+)[:-](\d+)\b`)

func isInRange(port, ports string) bool {
	return slices.ContainsFunc(portRange.FindAllStringSubmatch(ports, -1), func(ends []string) bool {
		return portOf(ends[1]) <= portOf(port) && portOf(port) <= portOf(ends[2])
	})
}

// IsForLoginPort reports whether a rule takes its port from the variable by which Ansible connects.
func (a Access) IsForLoginPort() bool { return HasAnyWord(a.Allows, "ansible-port ansible-ssh-port") }

func ufwModule(a args) []Effect {
	policy, incoming := a.text("default", "policy"), among(cmp.Or(a.text("direction"), "in"), "in incoming")
	access := Access{
		Firewall: "ufw", Denies: incoming && among(policy, "deny reject"), Opens: incoming && policy == "allow",
		Enables: a.text("state") == "enabled", Disables: among(a.text("state"), "disabled reset"),
	}
	if rule := a.text("rule"); incoming && (among(rule, "allow limit") || Unknown(rule)) && !a.yes("delete") && !a.yes("route") && a.text("proto", "protocol") != "udp" {
		access.Allows, access.From = cmp.Or(a.text("to_port", "port", "name", "app"), AnyPort), a.text("from_ip", "from", "src")
	}
	return ufwChange(access, a.text("state") == "reloaded")
}

// ufwChange gives the effects of one call of ufw, which reads its files again also when it is enabled.
func ufwChange(access Access, reloads bool) []Effect {
	change, reload := Effect{Kind: Configure, Name: "ufw", Access: access}, Effect{Kind: Reload, Service: "ufw", IfRunning: true}
	if reloads || access.Enables {
		return []Effect{change, reload}
	}
	return one(change)
}

func ufwCommand(c command) []Effect {
	words := c.operands("")
	if len(words) == 0 || among(words[0], "status show version") {
		return one(Effect{Kind: Probe})
	}
	isDefault := words[0] == "default" && !slices.Contains(words, "outgoing") && !slices.Contains(words, "routed")
	access := Access{
		Firewall: "ufw", Enables: words[0] == "enable", Disables: among(words[0], "disable reset"),
		Denies: isDefault && !slices.Contains(words, "allow"), Opens: isDefault && slices.Contains(words, "allow"),
	}
	if among(words[0], "allow limit") {
		if access.Allows = strings.Join(words[1:], " "); len(words) > 2 && !slices.Contains(words, "port") && !slices.Contains(words, "app") {
			access.Allows = AnyPort
		}
	}
	return ufwChange(access, words[0] == "reload")
}

func iptablesModule(a args) []Effect {
	e := Effect{Kind: Configure, Name: "iptables"}
	if a.text("chain") == "INPUT" && a.text("ip_version") != "ipv6" && a.text("state") != "absent" {
		e.Access = inputRule(a.text("policy"), a.text("jump"), strings.Join(a.list("destination_port", "destination_ports"), ","), a.text("in_interface"))
		isCatchAll := !slices.ContainsFunc(a.ArgNames(), func(name string) bool { return !among(name, "chain jump action comment state table reject_with") })
		if isCatchAll && among(a.text("jump"), "DROP REJECT") {
			e.Access = inputRule("DROP", "", "", "")
		}
	}
	return one(e)
}

func iptablesCommand(c command) []Effect {
	e := Effect{Kind: Configure, Name: "iptables"}
	addsToInput, target := c.value("-A", "-I", "--append", "--insert") == "INPUT", c.value("-j", "--jump")
	switch {
	case c.has("-L", "-S", "-C", "--list", "--check", "-nL", "-nvL"):
		return one(Effect{Kind: Probe})
	case c.value("-P", "--policy") == "INPUT":
		e.Access = inputRule(c.args[len(c.args)-1], "", "", "")
	case addsToInput && len(c.args) == 4 && among(target, "DROP REJECT"):
		e.Access = inputRule("DROP", "", "", "")
	case addsToInput:
		e.Access = inputRule("", target, c.value("--dport", "--dports"), c.value("-i"))
	}
	return one(e)
}

func inputRule(policy, target, port, device string) Access {
	access := Access{Firewall: "iptables", Denies: policy == "DROP", Enables: policy == "DROP", Opens: policy == "ACCEPT"}
	if (target == "ACCEPT" || Unknown(target)) && device != "lo" {
		access.Allows = cmp.Or(port, AnyPort)
	}
	return access
}

// permanentRule is a change to firewalld's files, which it takes up at a reload.
func permanentRule(zone string) Effect {
	return edited("/etc/firewalld/zones/" + cmp.Or(zone, "public") + ".xml")
}

func firewalldModule(a args) []Effect {
	effects := configures(a)
	if a.yes("permanent") && !a.mayBe("immediate") {
		effects = one(permanentRule(a.text("zone")))
	}
	if a.text("state") == "enabled" {
		effects[0].Access = Access{Firewall: "firewalld", Allows: strings.TrimSuffix(a.text("port", "service"), "/tcp")}
	}
	effects[0].Access.Rule = a.text("port", "service", "rich_rule", "source", "interface")
	return effects
}

func firewallCmd(c command) []Effect {
	effects, _ := c.ofProduct()
	if !slices.ContainsFunc(c.args, func(arg string) bool {
		return strings.HasPrefix(arg, "--") && hasAnyWord(arg, "add remove set change new delete") && !hasWord(arg, "query")
	}) {
		return effects
	}
	if c.has("--permanent") {
		effects = one(permanentRule(c.value("--zone")))
	}
	rule := slices.DeleteFunc(slices.Sorted(slices.Values(c.args)), func(arg string) bool { return arg == "--permanent" })
	denies := among(c.value("--set-default-zone"), "drop block")
	access := Access{
		Firewall: "firewalld", Rule: strings.Join(rule, " "), Denies: denies, Enables: denies,
		Allows: strings.TrimSuffix(c.value("--add-port", "--add-service"), "/tcp"),
	}
	return marked(effects, func(e *Effect) { e.Access = access })
}

// DumpsFirewall reports whether the effect prints the rules that are in force.
func (e Effect) DumpsFirewall() bool { return among(e.Tool, "iptables-save ip6tables-save") }
