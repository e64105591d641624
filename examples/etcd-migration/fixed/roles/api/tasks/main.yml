---
- name: List the etcd members
  ansible.builtin.copy:
    dest: /etc/cluster-api/etcd-members
    content: "{{ groups['etcd'] | join(',') }}"
    mode: "0644"
  notify: Restart the API server
