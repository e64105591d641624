---
- name: Stop the API
  hosts: masters
  any_errors_fatal: true
  tasks:
    - name: Hold the API server down
      service_masked:
        name: cluster-api
        state: masked
        hold: etcd-migration
        reason: moving to etcd v3
        require_content:
          - {path: /etc/cluster-api/config.yaml, regexp: "^storage-backend: etcd3$"}

- name: Move the data to etcd v3
  hosts: etcd
  any_errors_fatal: true
  roles: [etcd_member]

- name: Point the masters at the members
  hosts: masters
  any_errors_fatal: true
  roles: [api]

- name: Switch the API to etcd v3
  hosts: masters
  any_errors_fatal: true
  tasks:
    - name: Set the storage backend
      ansible.builtin.lineinfile:
        path: /etc/cluster-api/config.yaml
        regexp: "^storage-backend:"
        line: "storage-backend: etcd3"

    - name: Release and start the API server
      service_masked:
        name: cluster-api
        state: unmasked
        hold: etcd-migration
        start: true
