---
- name: Hold the units down
  service_masked:
    name: "{{ _migrate_units }}"
    state: masked
    hold: etcd-migration
    reason: etcd is moving from v2 to v3; run the etcd_migrate playbook again to finish
    require_content: "{{ _migrate_required_files }}"
    timeout: "{{ _migrate_timeout }}"
  when: _migrate_to_hold | bool and _migrate_units | length > 0

- name: Close the pods' gates
  kube_manifest_gate:
    name: "{{ _migrate_pods }}"
    state: closed
    hold: etcd-migration
    reason: etcd is moving from v2 to v3; run the etcd_migrate playbook again to finish
    require_content: "{{ interlock_etcd_migrate_require_content }}"
    timeout: "{{ _migrate_timeout }}"
  when: _migrate_to_hold | bool and _migrate_pods | length > 0
  register: _migrate_gates

# Both modules return only once they have seen the server down.
- name: Note that this server is held
  ansible.builtin.set_fact:
    _migrate_stage: held
    interlock_staged_manifests: "{{ _migrate_gates.staged_paths | default(interlock_staged_manifests) }}"

# A host that has failed into a rescue block still counts as part of the play, so this goes by the notes.
- name: Prove that every server is held
  ansible.builtin.assert:
    that: _migrate_behind | length == 0
    fail_msg: "Nothing is migrated, because these servers are not held: {{ _migrate_behind | join(', ') }}."
    quiet: true
  run_once: true
