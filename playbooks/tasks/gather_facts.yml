---
# For plays that must first drop some hosts, and so cannot leave this to gather_facts.
- name: Gather facts for your steps
  ansible.builtin.setup:
  when: lookup('ansible.builtin.config', 'DEFAULT_GATHERING') != 'explicit'
