---
- name: Restart the API server
  ansible.builtin.systemd:
    name: cluster-api
    state: restarted
