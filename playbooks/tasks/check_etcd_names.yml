---
# Only a warning, since users may have variables of their own with this prefix.
- name: Warn of a misspelt variable for etcd
  ansible.builtin.debug:
    msg: "WARNING: no runbook reads {{ _etcd_unknown | join(', ') }}. Check the spelling."
  vars:
    _etcd_known: (migrate_|upgrade_|(endpoints|http_endpoints|ca_cert|client_cert|client_key|user|password|v2_user|v2_password|flags)$)
    _etcd_unknown: "{{ query('ansible.builtin.varnames', '^interlock_etcd_(?!' ~ _etcd_known ~ ')') | sort }}"
  when: _etcd_unknown | length > 0
