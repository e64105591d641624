---
# Runs _upgrade_turn_steps, which take this member down, while the others are healthy.
# _upgrade_turn, upgrade or restart, is what a rerun repeats if they fail.
- name: Wait until the other members are healthy
  ansible.builtin.command:
    argv: "{{ _upgrade_etcdctl + ['endpoint', 'health'] }}"
    stdin: "{{ _upgrade_login }}"
  environment: "{{ _upgrade_environment }}"
  no_log: "{{ interlock_etcd_password is defined }}"
  check_mode: false
  changed_when: false
  vars:
    _upgrade_ask: "{{ _upgrade_urls | difference([_upgrade_url]) }}"
  register: _upgrade_others
  until: _upgrade_others.rc == 0
  retries: "{{ _upgrade_retries }}"
  delay: 2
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
  ansible.builtin.command:
    argv: "{{ _upgrade_etcdctl + ['endpoint', 'health'] }}"
    stdin: "{{ _upgrade_login }}"
  environment: "{{ _upgrade_environment }}"
  no_log: "{{ interlock_etcd_password is defined }}"
  check_mode: false
  changed_when: false
  register: _upgrade_own
  until: _upgrade_own.rc == 0
  retries: "{{ _upgrade_retries }}"
  delay: 2
  when: not ansible_check_mode
