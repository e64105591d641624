// Package voters knows the usual names of the groups that hold exactly the
// voting members of a service. Brokers, agents and API servers do not vote.
package voters

import (
	"slices"
	"strings"
)

var table = []struct{ service, groups string }{
	{"etcd", "etcd etcds etcd_cluster etcd_servers etcd_nodes etcd_hosts"},
	{"zookeeper", "zookeeper zookeepers zk zookeeper_servers zookeeper_nodes"},
	{"consul", "consul_server consul_servers"},
	{"nomad", "nomad_server nomad_servers"},
	{"kafka-controller", "kafka_controller kafka_controllers"},
	{"ceph-mon", "mons ceph_mon ceph_mons"},
	{"galera", "galera galera_cluster galera_nodes"},
	{"clickhouse-keeper", "clickhouse_keeper clickhouse_keepers"},
	{"hdfs-journalnode", "journalnode journalnodes"},
	{"rke2", "rke2_server rke2_servers"},
}

// Service returns the service whose voters a group of that name holds, or "".
func Service(group string) string {
	group = strings.ReplaceAll(strings.ToLower(group), "-", "_")
	for _, entry := range table {
		if strings.Contains(entry.groups, group) && slices.Contains(strings.Fields(entry.groups), group) {
			return entry.service
		}
	}
	return ""
}
