// Package product holds what the linter knows about common server products:
// their services, files, clients and ports, and whether they need a quorum.
// Adding a product is one entry in the table.
package product

import (
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// Product is a server product. Its lists are written as words with spaces
// between them. A name may hold "*", and "_" in it is the same as "-".
type Product struct {
	// Name is what messages call it. It is also one of its services.
	Name string
	// Services are the other names of its units, containers and static pods.
	Services string
	// Packages are those that hold its server, besides one called Name.
	Packages string
	// Accounts are the users and groups that its packages create, besides one called Name.
	Accounts string
	// Voters are the whole names of groups that hold exactly its voting members.
	Voters string
	// Hosts are those of other groups of its members, which may be of any size.
	Hosts string

	// Config are the files and folders that it reads when it starts or reloads.
	Config string
	// Watched are those that it takes up by itself, or never reads.
	Watched string
	// Watch says when it takes up by itself those of its Config that a reload would.
	Watch Watch
	// ClientSections are those in its Config that only other programs read.
	ClientSections string
	// Unreloaded are those of Config that a reload does not take up.
	Unreloaded string
	// RestartSettings are the settings in Config that a reload does not take up.
	RestartSettings string
	// NoReload says that only a restart makes it read any of Config again.
	NoReload bool
	// Plugins is the folder that Commands.Plug and the module NAME_plugin change. It is read at a start only.
	Plugins string
	// Shares is the product whose Config it reads too, as an agent does its server's.
	Shares string
	// Data are the folders that hold what it stores.
	Data string
	// Binaries are the base names of its server programs.
	Binaries string

	Ports []int
	// Clients are the programs that talk to the running server.
	Clients string
	// Modules are the Ansible modules that do.
	Modules string
	// Commands are those that do more than a request.
	Commands Commands
	// Needs are the products whose client it usually is.
	Needs string
	// Provides is the product that it runs or stands in for, whose clients work with it.
	Provides string

	// Quorum says that it is out of service while a majority of its members is down.
	Quorum bool
	// PausesWhole says that its cordon is one switch for the cluster, which any host may turn.
	PausesWhole bool
	// HasGate says that the module quorum_gate speaks its protocol.
	HasGate bool
	// AnyOne says that, unlike a true quorum, it serves while one member or its leader does.
	AnyOne bool
	// Clustered are words that show, in the name of a group, a role, a task or a
	// file, that a product which usually stands alone is run as a quorum.
	// Beside Quorum, they show that it has more than one member.
	Clustered string
	// Alone is a line of its Config by which it forms no cluster.
	Alone string
	// Replicates says that hosts which know of one another are as often a primary and its replicas, with no quorum.
	Replicates bool
	// JoinsInTurn says that of several members which join at one moment, some may fail.
	JoinsInTurn bool
	// Agents says that the same service also runs on hosts that do not vote.
	Agents bool
	// Tier says that several hosts that run it are replicas, or share one load: it
	// needs no majority, but is out of service while all of them are down.
	Tier bool
	// Balances says that it can spread requests over the hosts that its Config lists.
	Balances bool
	// HostAgent says that it serves only its own host, so that all may restart at once.
	HostAgent bool
	// RunsWorkloads says that its restart disturbs the containers or machines on its host.
	RunsWorkloads bool
	// Notify says that its usual unit is Type=notify, or otherwise returns from
	// a start only once it is ready.
	Notify bool
	// Slow says that it answers only a good while after its process has started.
	Slow bool
	// Patient says that its clients keep trying until it answers.
	Patient bool
	// MigratesOnStart says that it upgrades its data in what it Needs as it starts.
	MigratesOnStart bool
}

// Watch is when a product watches its settings. The zero value is never.
type Watch struct {
	// Always says that it does unless it is told not to.
	Always bool
	// Switch is a pattern for the setting or flag that makes it.
	Switch string
	// Text is a pattern for what only the files that it watches hold.
	Text string
}

// Commands lists a product's commands by what they do, with commas between
// them. Each is a program and words that must follow it in that order.
type Commands struct {
	Backup, Restore, Migrate, Wipe string
	Bootstrap, Reset, Join, Leave  string
	Start, Stop, Restart, Reload   string
	// Convert migrates into a new place, and leaves the old data as it is.
	Convert string
	// Drain takes a node out of work, and Undrain puts it back.
	Drain, Undrain string
	// Cordon sets what Undrain takes back, and moves no work.
	Cordon string
	// Members asks who belongs to the cluster.
	Members string
	// Edit changes the first of the product's Config.
	Edit string
	// Plug adds or removes one of the Plugins.
	Plug string
	// Request is made with another product's client, but answered by this one.
	Request string
	// Other begins like one of the others, but is not understood.
	Other string
	// Wait blocks until the server is ready.
	Wait string
	// Validate checks the product's Config, without the server.
	Validate string
	// Local does not talk to the server, and changes nothing of it.
	Local string
}

// Role is what a path is to a product.
type Role uint8

// The roles of a path.
const (
	Unrelated Role = iota
	Config
	Watched
	Data
	Binary
)

// index finds products by a name, which the table may give as a pattern.
type index struct {
	exact    map[string]*Product
	patterns []entry
}

type entry struct {
	pattern string
	product *Product
	role    Role
}

func newIndex(names func(*Product) string) func() *index {
	return sync.OnceValue(func() *index {
		ix := &index{exact: map[string]*Product{}}
		for i := range table {
			p := &table[i]
			for name := range strings.FieldsSeq(Fold(names(p))) {
				if strings.ContainsAny(name, "*[") {
					ix.patterns = append(ix.patterns, entry{pattern: name, product: p})
				} else if ix.exact[name] == nil {
					ix.exact[name] = p
				}
			}
		}
		return ix
	})
}

func (ix *index) find(name string) *Product {
	name = Fold(name)
	if p := ix.exact[name]; p != nil {
		return p
	}
	for _, e := range ix.patterns {
		if matches(e.pattern, name) {
			return e.product
		}
	}
	return nil
}

func matches(pattern, name string) bool {
	// Most patterns differ from the name before their first wildcard.
	same := 0
	for same < min(len(pattern), len(name)) && pattern[same] == name[same] && pattern[same] != '*' && pattern[same] != '[' {
		same++
	}
	if name == "" || same < len(pattern) && pattern[same] != '*' && pattern[same] != '[' {
		return false
	}
	matched, _ := path.Match(pattern, name)
	return matched
}

// Fold evens out the ways in which one name is spelt.
func Fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

var (
	services = newIndex(func(p *Product) string { return p.Name + " " + p.Services })
	packages = newIndex(func(p *Product) string { return p.Name + " " + p.Packages })
	binaries = newIndex(func(p *Product) string { return p.Binaries })
	clients  = newIndex(func(p *Product) string { return p.Clients })
	voters   = newIndex(func(p *Product) string { return p.Voters })
	hosts    = newIndex(func(p *Product) string { return p.Voters + " " + p.Hosts })
	modules  = newIndex(func(p *Product) string { return p.Modules })

	serviceCache sync.Map
)

// All returns every product.
func All() iter.Seq[*Product] {
	return func(yield func(*Product) bool) {
		for i := range table {
			if !yield(&table[i]) {
				return
			}
		}
	}
}

// OfService returns the product that a unit, container or pod belongs to, or nil.
func OfService(service string) *Product {
	if cached, ok := serviceCache.Load(service); ok {
		return cached.(*Product)
	}
	name, _, _ := strings.Cut(service, "@")
	p := services().find(name)
	if p == nil && strings.HasSuffix(name, "}}") {
		p = OfVariable(name, "_service_name _service _container_name _container _hostname _unit")
	}
	serviceCache.Store(service, p)
	return p
}

// OfVariable returns the product that an unknown value is called after, or nil:
// text must begin with {{PRODUCT, one of the suffixes, and }}.
func OfVariable(text, suffixes string) *Product {
	variable, ok := strings.CutPrefix(text, "{{")
	if !ok {
		return nil
	}
	variable, _, _ = strings.Cut(variable, "}}")
	for suffix := range strings.FieldsSeq(suffixes) {
		if name, ok := strings.CutSuffix(variable, suffix); ok && services().find(name) != nil {
			return services().find(name)
		}
	}
	return nil
}

// OfPackage returns the product whose server a package holds, or nil.
func OfPackage(name string) *Product {
	if i := strings.IndexAny(name, "=<> "); i >= 0 {
		name = name[:i]
	}
	for {
		if p := packages().find(name); p != nil {
			return p
		}
		// Drop a version, known or not.
		i := strings.LastIndexByte(name, '-')
		if j := strings.LastIndex(name, "{{"); j > 0 {
			name = strings.TrimSuffix(name[:j], "-")
		} else if i > 0 && i+1 < len(name) && '0' <= name[i+1] && name[i+1] <= '9' {
			name = name[:i]
		} else {
			return nil
		}
	}
}

// OfClient returns the product that a program talks to, or nil.
func OfClient(program string) *Product { return clients().find(program) }

// OfModule returns the product that an Ansible module talks to, or nil.
func OfModule(module string) *Product { return modules().find(module) }

// OfVoters returns the product whose voting members a group holds, or nil.
func OfVoters(group string) *Product { return voters().find(group) }

// OfHosts returns the clustered product whose members a group holds, or nil.
func OfHosts(group string) *Product { return hosts().find(group) }

// OnPort returns the first product that usually listens on the port, or nil.
func OnPort(port int) *Product {
	for i := range table {
		for _, candidate := range table[i].Ports {
			if candidate == port {
				return &table[i]
			}
		}
	}
	return nil
}

// Uses reports whether p is usually a client of server.
func (p *Product) Uses(server *Product) bool {
	if p == nil || server == nil {
		return false
	}
	for name := range strings.FieldsSeq(p.Needs) {
		if name == server.Name || name == server.Provides {
			return true
		}
	}
	return false
}

// Answers reports whether p answers the requests that are meant for other.
func (p *Product) Answers(other *Product) bool {
	return p != nil && other != nil && (p == other || p.Provides == other.Name)
}

// IsSlow reports whether p is known to answer only a good while after it starts.
func (p *Product) IsSlow() bool { return p != nil && p.Slow }

// IsGroup reports whether a group is named as one of several members of p: by one of its usual
// names, by a word for its cluster or, if p seldom stands alone, after p itself.
func (p *Product) IsGroup(group string) bool {
	if p == nil {
		return false
	}
	names := p.Clustered
	if p.Quorum && p.Provides != "kube-apiserver" {
		names += " " + p.Name
	}
	group = Fold(group)
	return OfHosts(group).Answers(p) || p.Answers(OfHosts(group)) || p.Quorum && (strings.Contains(group, "master") || strings.Contains(group, "server") || strings.Contains(group, "control")) ||
		slices.ContainsFunc(strings.Fields(names), func(name string) bool { return len(name) > 2 && strings.Contains(group, name) })
}
