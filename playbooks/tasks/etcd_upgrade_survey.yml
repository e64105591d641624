---
# Changes nothing. Sets _upgrade_status, _upgrade_interrupted and _upgrade_pending on each member.
- name: Ask the member for its status
  ansible.builtin.command:
    argv: "{{ _upgrade_etcdctl + ['endpoint', 'status', '--write-out=json'] }}"
    stdin: "{{ _upgrade_login }}"
  environment: "{{ _upgrade_environment }}"
  no_log: "{{ interlock_etcd_password is defined }}"
  check_mode: false
  changed_when: false
  register: _upgrade_answer
  failed_when: false # The refusal below names a member that does not answer.

- name: Look for the mark of an earlier run
  ansible.builtin.stat:
    path: "{{ _upgrade_marker }}.{{ item }}"
  loop: [restart, upgrade]
  register: _upgrade_marks

- name: Note the member's state
  ansible.builtin.set_fact:
    _upgrade_url: "{{ interlock_etcd_upgrade_member_url }}"
    _upgrade_status: "{{ _upgrade_parsed }}"
    # A member that still runs 3.5 waits for its turn, which comes after the checks for v2 data.
    _upgrade_interrupted: "{{ _upgrade_left_over | reject('eq', 'upgrade' if _upgrade_keeps_v2 | bool else '') | first | default('') }}"
    _upgrade_pending: "{{ 'upgrade' in _upgrade_left_over or not (_upgrade_parsed.version | default('') ~ '.').startswith(_upgrade_target ~ '.') }}"
  vars:
    _upgrade_parsed: "{{ (_upgrade_answer.stdout | from_json)[0].Status if _upgrade_answer.rc == 0 else {} }}"
    _upgrade_left_over: "{{ _upgrade_marks.results | selectattr('stat.exists') | map(attribute='item') | list }}"
    _upgrade_keeps_v2: "{{ _upgrade_minor == '3.6' and _upgrade_parsed.version | default('') is match('3[.]5[.]') }}"

- name: Judge the cluster
  run_once: true
  vars:
    _upgrade_ask: "{{ _upgrade_members | map('extract', hostvars) | selectattr('_upgrade_status') | map(attribute='_upgrade_url') | list }}"
  block:
    - name: List the cluster's members
      ansible.builtin.import_tasks: etcd_upgrade_etcdctl.yml
      vars:
        _upgrade_command: [member, list, --write-out=json]
        _upgrade_failure: The members cannot be listed
      when: _upgrade_ask | length > 0

    # With the v2 API off this cannot tell, and says so; the check of each member's files can.
    - name: Look for v2 data
      etcd_migrate:
        endpoints: "{{ _upgrade_older }}"
        ca_cert: "{{ interlock_etcd_ca_cert | default(omit) }}"
        client_cert: "{{ interlock_etcd_client_cert | default(omit) }}"
        client_key: "{{ interlock_etcd_client_key | default(omit) }}"
        user: "{{ interlock_etcd_user | default(omit) }}"
        password: "{{ interlock_etcd_password | default(omit) }}"
        v2_user: "{{ interlock_etcd_v2_user | default(omit) }}"
        v2_password: "{{ interlock_etcd_v2_password | default(omit) }}"
        state: surveyed
      vars:
        # A member that an earlier run has upgraded has no v2 to ask about.
        _upgrade_older: >-
          {{ _upgrade_members | map('extract', hostvars) | selectattr('_upgrade_status')
             | selectattr('_upgrade_status.version', 'match', '3[.][0-5][.]') | map(attribute='_upgrade_url') | list }}
      register: _upgrade_v2
      failed_when: _upgrade_v2 is failed and _upgrade_v2.blocks_3_6 | default([]) | length == 0
      when: _upgrade_minor == '3.6' and _upgrade_older | length > 0

    - name: Refuse what cannot work
      ansible.builtin.fail:
        msg: "{{ ['This run has changed nothing.'] + _upgrade_blockers }}"
      vars:
        _upgrade_blockers: "{{ (lookup('ansible.builtin.template', 'etcd_upgrade_blockers.j2') or '').splitlines() | map('trim') | select | list }}"
      when: _upgrade_blockers | length > 0
