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

- name: Note where the manifests are staged
  ansible.builtin.set_fact:
    interlock_staged_manifests: "{{ _migrate_gates.staged_paths }}"
  when: _migrate_gates is not skipped

# Both modules return only once they have seen the server down, so one that is still in the play is held.
- name: Prove that every server is held
  ansible.builtin.assert:
    that: _migrate_servers is subset(ansible_play_hosts)
    fail_msg: These servers are not held, so nothing is migrated - {{ _migrate_servers | difference(ansible_play_hosts) | join(', ') }}.
    quiet: true
  run_once: true
