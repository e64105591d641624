---
- name: Copy the keys from v2 to v3
  etcd_migrate:
    endpoints: ["http://127.0.0.1:2379"]
    state: migrated
    profile: kubernetes
  run_once: true
