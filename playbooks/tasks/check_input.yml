---
# Refuses wrong input before anything changes. The runbook sets:
#   _interlock_prefix    how the names of its variables begin
#   _interlock_options   their argument spec
#   _interlock_problems  text with a line for each further problem
# Any other variable with the prefix is a misspelling, which would otherwise be ignored.
- name: Check the names and types of the variables
  ansible.builtin.validate_argument_spec:
    argument_spec: "{{ _interlock_options }}"
    provided_arguments: "{{ dict(_interlock_given | zip(query('ansible.builtin.vars', *_interlock_given))) }}"
  vars:
    _interlock_given: "{{ query('ansible.builtin.varnames', '^' ~ _interlock_prefix) }}"

- name: Check the input
  ansible.builtin.fail:
    msg: "{{ _interlock_found }}"
  vars:
    _interlock_found: "{{ (_interlock_problems or '').splitlines() | map('trim') | select | list }}"
  when: _interlock_found | length > 0
