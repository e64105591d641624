---
# Adds the hosts of new_masters and new_nodes to a cluster, and runs nothing on any other host.
# See docs/runbooks/scaleup.md.
- name: Check the new hosts
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/scaleup.yml]
  tasks:
    - name: Check new_nodes and new_masters
      ansible.builtin.assert:
        that:
          - groups['new_nodes'] | default([]) | length > 0 or groups['new_masters'] | default([]) | length > 0
        fail_msg: There is no host to add. Put the new hosts in the inventory's group new_nodes or new_masters.
        quiet: true
      run_once: true

    - name: Check that the limit leaves a new host
      ansible.builtin.assert:
        that: _scaleup_new | intersect(ansible_play_hosts) | length > 0
        fail_msg: Every new host has failed or is left out by --limit ({{ _scaleup_new | join(', ') }}).
        quiet: true
      run_once: true

- name: Check the scale-up's input
  hosts: new_masters:new_nodes
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/scaleup.yml]
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_input.yml

    - name: Load your steps
      ansible.builtin.import_tasks: tasks/load_steps.yml

- name: Run the prerequisites on the new hosts
  hosts: new_masters:new_nodes
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Run the prerequisites
      ansible.builtin.include_tasks: tasks/user_step.yml
      loop: "{{ [interlock_scaleup_prerequisites] | flatten }}"
      loop_control: {loop_var: interlock_step}

- name: Join the new masters, one at a time
  hosts: new_masters
  strategy: linear
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Join a master
      ansible.builtin.include_tasks: tasks/user_step.yml
      loop: "{{ [interlock_scaleup_join_master] | flatten }}"
      loop_control: {loop_var: interlock_step}

- name: Join the new nodes
  hosts: new_nodes
  strategy: linear
  any_errors_fatal: true
  tasks:
    - name: Join a node
      ansible.builtin.include_tasks: tasks/user_step.yml
      loop: "{{ [interlock_scaleup_join_node] | flatten }}"
      loop_control: {loop_var: interlock_step}
