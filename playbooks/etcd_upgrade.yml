---
# Rolls an etcd cluster to a new version, one member at a time.
# See docs/runbooks/etcd_upgrade.md.
- name: Check that the members take part
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    # A play whose hosts are all missing is skipped, and would report success.
    - name: Check that a member is in the run
      ansible.builtin.assert:
        that: _upgrade_members | intersect(ansible_play_hosts) | length > 0
        fail_msg: No host of the group {{ _upgrade_group }} is in this run. Check interlock_etcd_upgrade_group and --limit.
        quiet: true
      run_once: true

- name: Check the cluster and save a snapshot
  hosts: &members "{{ interlock_etcd_upgrade_group | default('etcd') }}"
  strategy: linear
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    - name: Check the names of the variables for etcd
      ansible.builtin.import_tasks: tasks/check_etcd_names.yml

    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_input.yml

    - name: Load your steps
      ansible.builtin.import_tasks: tasks/load_steps.yml

    - name: Survey the cluster, and refuse what cannot work
      ansible.builtin.import_tasks: tasks/etcd_upgrade_survey.yml

    - name: Save a snapshot
      ansible.builtin.include_tasks: tasks/etcd_upgrade_snapshot.yml
      when: _upgrade_any_pending | bool

# The others are touched only while it is healthy, so a member that an earlier run left down comes first.
- name: Finish with a member that an earlier run left half done
  hosts: *members
  strategy: linear
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    - name: Restart it without the extra flags
      ansible.builtin.include_tasks: tasks/etcd_upgrade_restart.yml
      vars: {interlock_etcd_flags: []}
      when: _upgrade_interrupted == 'restart'

    - name: Upgrade it
      ansible.builtin.include_tasks: tasks/etcd_upgrade_member.yml
      when: _upgrade_interrupted == 'upgrade'

- name: Before 3.6, prove that no member has v2 data
  hosts: *members
  strategy: linear
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    - name: Check this member's snapshot and log
      ansible.builtin.include_tasks: tasks/etcd_upgrade_v2store.yml
      when: _upgrade_pending | bool and _upgrade_drops_v2 | bool

- name: Upgrade the followers
  hosts: *members
  strategy: linear
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    - name: Ask whether this member leads
      ansible.builtin.import_tasks: tasks/gate_call.yml
      vars: {_gate_state: surveyed}
      when: _upgrade_pending | bool

    - name: Upgrade a follower
      ansible.builtin.include_tasks: tasks/etcd_upgrade_member.yml
      when: _upgrade_pending | bool and _gate_said.leader != _gate_said.member

- name: Upgrade the leader
  hosts: *members
  strategy: linear
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    - name: Upgrade the member that is left
      ansible.builtin.include_tasks: tasks/etcd_upgrade_member.yml
      when: _upgrade_pending | bool

- name: Wait for the cluster's version
  hosts: *members
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/gate.yml, vars/etcd_upgrade.yml]
  tasks:
    # Until then, a member of the next minor version would refuse to join.
    - name: Wait until the cluster has the new version
      quorum_gate:
        state: surveyed
        product: etcd
        endpoints: "{{ _upgrade_urls }}"
        ca_cert: "{{ interlock_etcd_ca_cert | default(omit) }}"
        client_cert: "{{ interlock_etcd_client_cert | default(omit) }}"
        client_key: "{{ interlock_etcd_client_key | default(omit) }}"
        user: "{{ interlock_etcd_user | default(omit) }}"
        password: "{{ interlock_etcd_password | default(omit) }}"
      register: _upgrade_cluster
      until: _upgrade_cluster.leader | default('') != '' and _upgrade_cluster.cluster_version | default(_upgrade_minor ~ '.0') == _upgrade_minor ~ '.0'
      retries: "{{ _upgrade_timeout | int // 2 + 1 }}"
      delay: 2
      run_once: true
      when: not ansible_check_mode

    - name: Warn of a cluster that does not tell its version
      ansible.builtin.debug:
        msg: "WARNING: every member runs {{ _upgrade_target }}, but the cluster's own version could not be read. Check /version before the next upgrade."
      run_once: true
      when: not ansible_check_mode and _upgrade_cluster.cluster_version is not defined
