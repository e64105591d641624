---
# Runs each group's numbered steps. No group starts a step before every group has
# finished the earlier ones, in this run or in others with the same id.
# See docs/runbooks/stepped_upgrade.md.
- name: Check the stepped upgrade's input
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/stepped_upgrade.yml]
  tasks:
    - name: Check the names of the variables for etcd
      ansible.builtin.import_tasks: tasks/check_etcd_names.yml
      run_once: true
      when: _stepped_in_etcd | bool

    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_input.yml
      run_once: true

    - name: Fix the groups of this run
      ansible.builtin.set_fact:
        _stepped_groups: "{{ _stepped_chosen }}"
        _stepped_done: no step
      run_once: true

    - name: Load your steps
      ansible.builtin.import_tasks: tasks/load_steps.yml

- name: Run the steps
  hosts: all
  strategy: linear
  gather_facts: false
  vars_files: [vars/stepped_upgrade.yml]
  tasks:
    - name: Leave the other hosts alone
      ansible.builtin.meta: end_host
      when: _stepped_groups | select('in', group_names + ['all']) | list | length == 0

    - name: Reach every host
      ansible.builtin.raw: exit 0
      check_mode: false
      changed_when: false

    - name: Gather facts
      ansible.builtin.import_tasks: tasks/gather_facts.yml

    - name: Refuse to begin without a host
      ansible.builtin.fail:
        msg: "No step has begun, because these hosts have failed or are unreachable: {{ _stepped_absent | join(', ') }}."
      when: _stepped_absent | length > 0
      run_once: true

    - name: Join the run
      ansible.builtin.import_tasks: tasks/stepped_upgrade_join.yml

    - name: Run the steps that are left
      ansible.builtin.include_tasks: tasks/stepped_upgrade_step.yml
      loop: "{{ _stepped_left | map(attribute='number') | unique | sort }}"
      loop_control: {loop_var: interlock_step_number}
