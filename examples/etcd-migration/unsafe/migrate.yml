---
- name: Stop the API
  hosts: masters
  any_errors_fatal: true
  tasks:
    - name: Stop the API server
      ansible.builtin.systemd:
        name: cluster-api
        state: stopped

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

    - name: Start the API server
      ansible.builtin.systemd:
        name: cluster-api
        state: started
