---
- name: Switch this server to v3
  ansible.builtin.include_tasks: user_step.yml
  loop: "{{ [interlock_etcd_migrate_switch] | flatten }}"
  loop_control: {loop_var: interlock_step}
  when: _migrate_to_hold | bool

- name: Run the handlers of your steps
  ansible.builtin.meta: flush_handlers

- name: Read the configuration again
  ansible.builtin.import_tasks: etcd_migrate_read_config.yml
  when: _migrate_to_hold | bool

- name: Note that this server is switched
  ansible.builtin.set_fact:
    _migrate_stage: switched

- name: Judge all servers together
  run_once: true
  vars:
    _migrate_not_ready: >-
      {{ _migrate_servers | map('extract', hostvars, '_migrate_unmet') | flatten
         + _migrate_behind | map('regex_replace', '$', ' has failed or is unreachable') | list }}
  block:
    - name: Prove that every server's configuration says v3
      ansible.builtin.fail:
        msg: No server is released, because {{ _migrate_not_ready | join('; ') }}.
      when: not ansible_check_mode and _migrate_not_ready | length > 0

    - name: Warn that check mode has switched nothing
      ansible.builtin.debug:
        msg: "WARNING: a real run releases no server unless your steps mend this: {{ _migrate_not_ready | join('; ') }}"
      when: ansible_check_mode and _migrate_not_ready | length > 0
