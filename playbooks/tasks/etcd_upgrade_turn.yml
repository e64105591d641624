---
# Runs _upgrade_turn_steps, which take this member down, while the others are healthy.
# _upgrade_turn, upgrade or restart, is what a rerun repeats if they fail.
- name: Wait until the other members are healthy
  ansible.builtin.import_tasks: etcd_upgrade_etcdctl.yml
  vars:
    _upgrade_command: [endpoint, health]
    _upgrade_ask: "{{ _upgrade_urls | difference([_upgrade_url]) }}"
    _upgrade_failure: The other members are not all healthy, so {{ inventory_hostname }} is left alone
  when: _upgrade_members | length > 1 and not ansible_check_mode

- name: Mark the member as half done
  ansible.builtin.file:
    path: "{{ _upgrade_marker }}.{{ _upgrade_turn }}"
    state: touch
    mode: "0600"
  when: not ansible_check_mode

- name: Run your steps
  ansible.builtin.include_tasks: user_step.yml
  loop: "{{ [_upgrade_turn_steps] | flatten }}"
  loop_control: {loop_var: interlock_step}

- name: Run their handlers
  ansible.builtin.meta: flush_handlers

- name: Wait until the member is healthy
  ansible.builtin.import_tasks: etcd_upgrade_etcdctl.yml
  vars:
    _upgrade_command: [endpoint, health]
    _upgrade_failure: After your steps {{ inventory_hostname }} is not healthy
  when: not ansible_check_mode
