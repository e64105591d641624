---
# Parses the user's _interlock_steps and runs none of their tasks, so that a
# misspelt name or a syntax error is found before anything changes.
# The tag hides the tasks; the condition covers those that are tagged `always`.
# A later play must run the steps: in this one, their handlers are disabled too.
- name: Load the task files
  ansible.builtin.include_tasks:
    file: "{{ item | expanduser | realpath }}"
    apply: {tags: [never], when: false}
  loop: "{{ _interlock_steps | flatten | select('search', '[.]ya?ml$') | unique | list }}"

- name: Load the roles
  ansible.builtin.include_role:
    name: "{{ _interlock_role }}"
    apply: {tags: [never], when: false}
  vars:
    _interlock_role: "{{ ('roles/' ~ item) | realpath if ('roles/' ~ item) is directory else item }}"
  loop: "{{ _interlock_steps | flatten | reject('search', '[.]ya?ml$') | unique | list }}"
