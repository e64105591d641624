---
# Runs etcdctl with _upgrade_command against the members in _upgrade_ask, or else this one. Sets _upgrade_said.
- name: Run etcdctl {{ _upgrade_command[:2] | join(' ') }}
  ansible.builtin.command:
    argv: "{{ _upgrade_etcdctl + _upgrade_command }}"
    stdin: "{{ _upgrade_login }}"
  environment: "{{ _upgrade_environment }}"
  no_log: "{{ interlock_etcd_password is defined }}"
  check_mode: false
  changed_when: _upgrade_command[0] == 'snapshot'
  register: _upgrade_said
  until: _upgrade_said is succeeded
  # A try takes five seconds when a member is down.
  retries: "{{ _upgrade_timeout | int // 7 + 1 if 'health' in _upgrade_command else 2 }}"
  delay: 2
  ignore_errors: true # The next task gives the cause, which no_log hides.

- name: Stop if etcdctl has failed
  ansible.builtin.fail:
    msg: >-
      {{ _upgrade_failure }}: {{ _upgrade_said.stderr_lines | default([]) | reject('match', '[{]') | join('; ') or _upgrade_said.msg | default('') }}.
      Mend that, and run this playbook again.
  when: _upgrade_said is failed
