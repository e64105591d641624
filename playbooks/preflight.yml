---
# Changes nothing, and reports at once every reason why an install would fail half-way.
# See docs/runbooks/preflight.md.
- name: Check every host before any change
  hosts: "{{ interlock_preflight_hosts | default('all') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/preflight.yml]
  tasks:
    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_input.yml

    # Both probes may fail: the report names a host for which one has no answer.
    - name: Read the OS release
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", distribution]
      register: _preflight_release
      ignore_errors: true
      ignore_unreachable: true

    - name: Ask whether the kernel modules can load
      ansible.builtin.script:
        cmd: files/unloadable_modules.sh {{ _preflight_modules | map('quote') | join(' ') }}
      register: _preflight_unloadable
      when: _preflight_modules | length > 0 and _preflight_release is not unreachable
      check_mode: false
      changed_when: false
      ignore_errors: true
      ignore_unreachable: true

    - name: Judge this host
      ansible.builtin.set_fact:
        _preflight_host_failures: "{{ lookup('ansible.builtin.template', 'preflight_host.j2') or '' }}"

    - name: Report every failure
      ansible.builtin.fail:
        msg: "{{ _preflight_failures }}"
      vars:
        _preflight_failures: "{{ (lookup('ansible.builtin.template', 'preflight_cluster.j2') or '').splitlines() | map('trim') | select | list }}"
      when: _preflight_failures | length > 0
      run_once: true

- name: Make sure that something was checked
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check that the pattern matched a host
      ansible.builtin.assert:
        that: ansible_play_hosts | map('extract', hostvars) | selectattr('_preflight_host_failures', 'defined') | list | length > 0
        fail_msg: No host was checked, because none matches {{ interlock_preflight_hosts | default('all') }}.
        quiet: true
      run_once: true
