---
# Changes nothing. Sets _migrate_to_hold on each server.
- name: Find the holds of an earlier run
  hold_info:
    hold: etcd-migration
  register: _migrate_earlier

# These two find a misspelt name, a stopped kubelet or a stray manifest before any server goes down.
- name: Rehearse holding the units
  service_masked:
    name: "{{ _migrate_units }}"
    state: masked
    hold: etcd-migration
    require_content: "{{ _migrate_required_files }}"
  check_mode: true
  diff: false
  changed_when: false
  when: _migrate_units | length > 0

- name: Rehearse closing the gates
  kube_manifest_gate:
    name: "{{ _migrate_pods }}"
    state: closed
    hold: etcd-migration
    require_content: "{{ interlock_etcd_migrate_require_content }}"
  check_mode: true
  diff: false
  changed_when: false
  when: _migrate_pods | length > 0
  register: _migrate_rehearsal

- name: Note where the manifests are
  ansible.builtin.set_fact:
    interlock_staged_manifests: "{{ _migrate_rehearsal.staged_paths | default({}) }}"

- name: Read the configuration
  ansible.builtin.import_tasks: etcd_migrate_read_config.yml

# Once the data has moved, a server that is free and says v3 is left running.
- name: Decide whether to hold this server
  ansible.builtin.set_fact:
    _migrate_stage: surveyed
    _migrate_to_hold: "{{ _migrate_survey.needed or _migrate_earlier.holds | length > 0 or _migrate_unmet | length > 0 }}"

- name: Refuse what cannot work
  ansible.builtin.fail:
    msg: "{{ ['This run has held and changed nothing.'] + _migrate_blockers }}"
  vars:
    _migrate_blockers: "{{ (lookup('ansible.builtin.template', 'etcd_migrate_blockers.j2') or '').splitlines() | map('trim') | select | list }}"
  when: _migrate_blockers | length > 0
  run_once: true
