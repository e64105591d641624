package product

import (
	"strings"
	"testing"
)

func nameOf(p *Product) string {
	if p == nil {
		return ""
	}
	return p.Name
}

func TestTableRefersToItsOwnProducts(t *testing.T) {
	for p := range All() {
		if got := OfService(p.Name); got != p {
			t.Errorf("the name %s finds %q", p.Name, nameOf(got))
		}
		for name := range strings.FieldsSeq(p.Needs + " " + p.Provides + " " + p.Shares) {
			if nameOf(OfService(name)) != name {
				t.Errorf("%s refers to %s, which is no product's Name", p.Name, name)
			}
		}
	}
}

func TestLookups(t *testing.T) {
	for _, c := range []struct {
		find       func(string) *Product
		text, want string
	}{
		{OfService, "ceph-mon@a", "ceph-mon"},
		{OfService, "{{flavour}}-master-api", "kube-apiserver"},
		{OfService, "{{zookeeper_service_name}}", "zookeeper"},
		{OfService, "opensearch_dashboards", "opensearch-dashboards"},
		{OfService, "etcd-backup", ""},
		{OfPackage, "kubelet=1.30.4-1.1", "kubelet"},
		{OfPackage, "etcd-3.2.1-1", "etcd"},
		{OfPackage, "docker-ce-{{version}}", "docker"},
		{OfPackage, "nginx-doc", ""},
		{WithData, "/var/lib/etcd/member", "etcd"},
		{WithData, "/var/lib/postgresql/16/main/*", "postgresql"},
		{WithData, "{{etcd_data_dir}}", "etcd"},
		{WithData, "/var/lib/mysql/grastate.dat", ""},
	} {
		if got := nameOf(c.find(c.text)); got != c.want {
			t.Errorf("%s belongs to %q, not %q", c.text, got, c.want)
		}
	}
}

func TestClosestEntryDecidesAPath(t *testing.T) {
	for file, want := range map[string]Role{
		"/etc/prometheus/rules/a.yml": Config, "/etc/prometheus/file_sd/a.yml": Watched, "/usr/local/bin/prometheus": Binary,
		"/etc/default/prometheus": Config, "/var/lib/prometheus/wal": Data, "/srv/prometheus": Unrelated, "relative": Unrelated,
	} {
		if p, role := OfPath(file); role != want || (want != Unrelated) != (nameOf(p) == "prometheus") {
			t.Errorf("%s has role %d in %q, want %d", file, role, nameOf(p), want)
		}
	}
}

// No earlier row may hide a later one's names or paths.
func TestEveryRowIsReached(t *testing.T) {
	example := strings.NewReplacer("[0-9]", "7", "*", "x")
	for p := range All() {
		ofPath := func(want Role) func(string) *Product {
			return func(file string) *Product {
				if owner, role := OfPath(file); role == want {
					return owner
				}
				return nil
			}
		}
		for _, column := range []struct {
			names string
			find  func(string) *Product
		}{
			{p.Services, OfService}, {p.Packages, OfPackage}, {p.Clients, OfClient}, {p.Modules, OfModule}, {p.Voters, OfVoters}, {p.Hosts, OfHosts},
			{p.Config + " " + p.Unreloaded, ofPath(Config)}, {p.Watched, ofPath(Watched)}, {p.Data, WithData},
			{p.Binaries, func(name string) *Product { return ofPath(Binary)("/usr/bin/" + name) }},
		} {
			for name := range strings.FieldsSeq(example.Replace(column.names)) {
				if got := column.find(name); got != p {
					t.Errorf("%s of %s finds %q", name, p.Name, nameOf(got))
				}
			}
		}
	}
}

func TestReloadTakesUp(t *testing.T) {
	for file, want := range map[string]bool{
		"/etc/apache2/ports.conf": true, "/etc/apache2/envvars": false, "/etc/default/apache2": false, "/etc/dnsmasq.d/a.conf": false, "/srv/a": true,
		"/etc/sysconfig/nftables.conf": true, "/etc/sysconfig/docker-network": false, "/usr/local/etc/dnsmasq.conf": false,
	} {
		if p, _ := OfPath(file); p.ReloadTakesUp(file) != want {
			t.Errorf("a reload takes up %s: want %v", file, want)
		}
	}
}
