package simulate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/lint/internal/jinja"
	"github.com/interlock/interlock/lint/internal/logic"
)

// Gathers is the condition that a step gathers the facts of a host.
func (s *Step) Gathers() *logic.Cond {
	if s.env == nil || !isBuiltin(s.task, "setup") && !isBuiltin(s.task, "gather_facts") {
		return logic.False
	}
	if it := (&iteration{env: s.anyItem(), when: s.When}); it.delegatesFacts(s.run) {
		if hosts := it.hostsMeant(jinja.Eval(it.scope.keywords.DelegateTo, it.env)); hosts != nil {
			return hosts
		}
		return logic.True
	}
	return HostsOf(s.env.scope.play.spread(s.run, s.When))
}

// hostsMeant is the condition that a host is, or is in, a value; nil if that is not known.
func (e *env) hostsMeant(value jinja.Value) *logic.Cond {
	if hosts := e.membership(jinja.Assume(value)); hosts != nil {
		return HostsOf(hosts)
	}
	return nil
}

// Fact returns the gathered fact that a use reads, or "", and whose it is.
func (u Use) Fact() (name string, of *logic.Cond) {
	if u.Name != "hostvars" && !strings.HasPrefix(u.Name, "ansible_") {
		return "", nil
	}
	path := append([]string{u.Name}, u.Fields...)
	if u.Name == "hostvars" {
		path = path[min(2, len(path)):]
	}
	switch {
	case len(path) > 1 && path[0] == "ansible_facts":
		name = "ansible_" + path[1]
	case len(path) > 0:
		name = path[0]
	}
	if short, ok := strings.CutPrefix(name, "ansible_"); !ok || !isGathered(short) {
		return "", nil
	}
	e := u.Step.anyItem()
	if len(e.w.facts.set[name]) > 0 || e.hasValue(name) || slices.Contains(path, "ansible_facts") && e.declaresFacts() {
		return "", nil
	}
	if u.Name != "hostvars" || isThisHost(u.Key(0, e)) {
		return name, HostsOf(u.When())
	}
	if of = e.hostsMeant(u.Key(0, e)); of == nil {
		return "", nil
	}
	if e.hosts.inventory == nil && !mentions(of, e.w.controller) {
		of = logic.And(of, logic.Not(e.w.controller)) // as for a play's hosts
	}
	return name, of
}

// declaresFacts reports whether variables stand in for `ansible_facts`, as for a system that is being installed.
func (e *env) declaresFacts() bool {
	found := &candidates{context: e.context, remaining: logic.True}
	e.offerDeclared(found, "ansible_facts")
	return len(found.cases) > 0
}

// isGathered knows the common facts of the module setup, without their prefix.
func isGathered(fact string) bool {
	switch fact {
	case "all_ipv4_addresses", "all_ipv6_addresses", "architecture", "date_time", "default_ipv4", "default_ipv6", "devices",
		"distribution", "distribution_major_version", "distribution_release", "distribution_version", "dns", "domain", "env",
		"fqdn", "hostname", "interfaces", "kernel", "lsb", "machine", "machine_id", "memory_mb", "memtotal_mb", "mounts", "nodename",
		"os_family", "processor_cores", "processor_count", "processor_vcpus", "selinux", "swaptotal_mb", "system",
		"user_dir", "user_id", "virtualization_role", "virtualization_type":
		return true
	}
	for _, device := range [...]string{"eth", "ens", "enp", "eno", "bond", "ssh_host_key_"} {
		if rest, ok := strings.CutPrefix(fact, device); ok && rest != "" && (rest[0] <= '9' || strings.HasSuffix(rest, "_public")) {
			return true
		}
	}
	return false
}

// MayPickHosts reports whether a use of `hostvars` is for only those hosts of a list that pass a test, which may be one for their facts.
func (u Use) MayPickHosts() bool {
	conditions := u.Step.task.When
	if u.Part == InWhen {
		conditions = u.earlier
	}
	return u.Name == "hostvars" && len(u.Fields) > 0 && !isThisHost(u.Key(0, u.Step.anyItem())) && u.SiftsBy(0, conditions)
}
