package intent

import "testing"

func TestOfPath(t *testing.T) {
	for path, want := range map[string]Purpose{
		"/p/scale-up.yml":              ScaleUp,
		"/p/22.addnode.yml":            ScaleUp,
		"/p/add_new_workers.yaml":      ScaleUp,
		"/p/add_host_to_dns.yml":       0,
		"/p/add_dbnode.yml":            ScaleUp,
		"/p/upgrade_scale_groups.yml":  Upgrade,
		"/p/OldToNewMigration.yml":     Upgrade,
		"/p/recreate-db-cluster.yml":   Reset,
		"/p/scale_down.yml":            Reset,
		"/p/remove-node.yml":           Reset,
		"/p/remove_old_logs.yml":       0,
		"/p/prerequisites/main.yml":    Prerequisites,
		"/p/upgrade/site.yml":          0,
		"/p/restore_and_upgrade.yml":   Restore | Upgrade,
		"/p/roles/cluster_bootstrap":   Bootstrap,
		"/p/presets_and_tailscale.yml": 0,
	} {
		if got := OfPath(path); got != want {
			t.Errorf("%s is for %v, want %v", path, got, want)
		}
	}
}

func TestJoining(t *testing.T) {
	for group, want := range map[string]string{"new_nodes": "nodes", "new_kafka_brokers": "kafka_brokers", "new_york": "", "nodes": ""} {
		if got := Joining(group); got != want {
			t.Errorf("%s joins %q, want %q", group, got, want)
		}
	}
}
