---
# Every run ends here, so that a rerun starts a server that an interrupted run
# left down, and never passes one that is unhealthy.
- name: Release the servers and wait for their health
  when: not (ansible_check_mode and _migrate_switching | bool)
  block:
    - name: Release the units and start them
      service_masked:
        name: "{{ _migrate_units }}"
        state: unmasked
        hold: etcd-migration
        start: true
        timeout: "{{ _migrate_timeout }}"
      when: _migrate_units | length > 0

    - name: Open the gates and wait for the pods' health
      kube_manifest_gate:
        name: "{{ _migrate_pods }}"
        state: open
        hold: etcd-migration
        health_url: "{{ interlock_etcd_migrate_health_url }}"
        ca_cert: "{{ interlock_etcd_migrate_health_ca_cert | default(omit) }}"
        client_cert: "{{ interlock_etcd_migrate_health_client_cert | default(omit) }}"
        client_key: "{{ interlock_etcd_migrate_health_client_key | default(omit) }}"
        validate_certs: "{{ interlock_etcd_migrate_health_validate_certs | default(omit) }}"
        timeout: "{{ _migrate_timeout }}"
      when: _migrate_pods | length > 0

    - name: Wait for the units' health
      ansible.builtin.uri:
        url: "{{ interlock_etcd_migrate_health_url }}"
        ca_path: "{{ interlock_etcd_migrate_health_ca_cert | default(omit) }}"
        client_cert: "{{ interlock_etcd_migrate_health_client_cert | default(omit) }}"
        client_key: "{{ interlock_etcd_migrate_health_client_key | default(omit) }}"
        validate_certs: "{{ interlock_etcd_migrate_health_validate_certs | default(omit) }}"
        use_proxy: false
        follow_redirects: none
        timeout: 5
      register: _migrate_health
      until: _migrate_health.status | default(0) == 200
      retries: "{{ _migrate_timeout | int // 2 + 1 }}"
      delay: 2
      when: _migrate_pods | length == 0 and not ansible_check_mode
