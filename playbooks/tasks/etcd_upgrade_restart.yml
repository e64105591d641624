---
# Restarts the member on its present version, with interlock_etcd_flags added.
- name: Take the member through your restart steps
  ansible.builtin.import_tasks: etcd_upgrade_turn.yml
  vars:
    _upgrade_turn: restart
    _upgrade_turn_steps: "{{ interlock_etcd_upgrade_restart }}"

- name: Remove the mark
  ansible.builtin.file:
    path: "{{ _upgrade_marker }}.restart"
    state: absent
  when: interlock_etcd_flags | length == 0
