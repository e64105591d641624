---
# A barrier of one party records in etcd that this migration's clients were
# restarted, so that a rerun restarts them only if an earlier run did not.
- name: Restart the clients once for each migration
  collections: [interlock.cluster] # An include forgets the playbook's collection once another has been imported.
  run_once: true
  vars:
    _migrate_outcome: "{{ _migrate_survey if _migrate_copy is skipped else _migrate_copy }}"
  block:
    - name: Ask whether the clients were restarted
      step_barrier:
        <<: &record
          name: etcd_migrate-{{ _migrate_outcome.v2_index }}-{{ _migrate_outcome.v3_revision | default(0) }}
          party: clients
          parties: [clients]
          endpoints: "{{ interlock_etcd_endpoints | default(omit) }}"
          ca_cert: "{{ interlock_etcd_ca_cert | default(omit) }}"
          client_cert: "{{ interlock_etcd_client_cert | default(omit) }}"
          client_key: "{{ interlock_etcd_client_key | default(omit) }}"
          user: "{{ interlock_etcd_user | default(omit) }}"
          password: "{{ interlock_etcd_password | default(omit) }}"
        state: surveyed
      delegate_to: "{{ _migrate_delegate }}"
      register: _migrate_restarts

    - name: Restart each client
      ansible.builtin.systemd:
        name: "{{ item.unit }}"
        state: restarted
      delegate_to: "{{ item.host }}"
      loop: "{{ _migrate_clients }}"
      when: not _migrate_restarts.complete

    - name: Record that the clients were restarted
      step_barrier:
        <<: *record
        state: finished
      delegate_to: "{{ _migrate_delegate }}"
      when: not _migrate_restarts.complete
