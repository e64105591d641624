- name: Back up, which is slow
  ansible.builtin.wait_for: {path: /srv/backed-up, timeout: 600}
