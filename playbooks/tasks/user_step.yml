---
# Runs interlock_step: a task file if it ends in .yml or .yaml, and otherwise a role.
# Ansible would look for both beside the runbook, so they are resolved from the working directory.
- name: Include the task file {{ interlock_step }}
  ansible.builtin.include_tasks: "{{ interlock_step | expanduser | realpath }}"
  when: interlock_step is search('[.]ya?ml$')

- name: Include the role {{ interlock_step }}
  ansible.builtin.include_role:
    name: "{{ _interlock_role }}"
  vars:
    _interlock_role: "{{ ('roles/' ~ interlock_step) | realpath if ('roles/' ~ interlock_step) is directory else interlock_step }}"
  when: interlock_step is not search('[.]ya?ml$')
