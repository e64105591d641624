- name: Begin the backup
  ansible.builtin.file: {path: /srv/backing-up, state: touch, mode: "0644"}

- name: Wait for the backup, which is slow
  ansible.builtin.wait_for: {path: /srv/backed-up, timeout: 600}
