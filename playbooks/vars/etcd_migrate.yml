---
_interlock_prefix: interlock_etcd_migrate_
_interlock_options:
  interlock_etcd_migrate_group: {type: str}
  interlock_etcd_migrate_fenced: {type: list, elements: str}
  interlock_etcd_migrate_units: {type: list, elements: str}
  interlock_etcd_migrate_pods: {type: list, elements: str}
  interlock_etcd_migrate_switch: {type: list, elements: str, required: true}
  interlock_etcd_migrate_require_content:
    type: list
    elements: dict
    required: true
    options:
      path: {type: str}
      regexp: {type: str, required: true}
  interlock_etcd_migrate_health_url: {type: str, required: true}
  interlock_etcd_migrate_health_ca_cert: {type: str}
  interlock_etcd_migrate_health_client_cert: {type: str}
  interlock_etcd_migrate_health_client_key: {type: str}
  interlock_etcd_migrate_health_validate_certs: {type: bool}
  interlock_etcd_migrate_timeout: {type: int}
  interlock_etcd_migrate_clients: {type: dict}
  interlock_etcd_migrate_delegate: {type: str}
  interlock_etcd_migrate_prefixes: {type: list, elements: str}
  interlock_etcd_migrate_exclude: {type: list, elements: str}
  interlock_etcd_migrate_hidden_keys: {type: list, elements: str}
  interlock_etcd_migrate_data_dir: {type: str}
  interlock_etcd_migrate_wal_dir: {type: str}
  interlock_etcd_migrate_profile: {type: str}
  interlock_etcd_migrate_merge: {type: bool}
  interlock_etcd_migrate_on_conflict: {type: str}
  interlock_etcd_migrate_conflict_backup: {type: str}
  interlock_etcd_migrate_allow_unauthenticated: {type: bool}
  interlock_etcd_migrate_quota_bytes: {type: int}
  interlock_etcd_migrate_purge: {type: bool}
  interlock_etcd_migrate_purge_backup: {type: str}
  interlock_etcd_migrate_purge_auth: {type: bool}
_interlock_problems: "{{ lookup('ansible.builtin.template', 'etcd_migrate_problems.j2') }}"
_interlock_steps: ["{{ interlock_etcd_migrate_switch }}"]

_migrate_group: "{{ interlock_etcd_migrate_group | default('masters') }}"
_migrate_fenced: "{{ ([interlock_etcd_migrate_fenced | default([])] | flatten | join(',')).split(',') | map('trim') | select | list }}"
_migrate_servers: "{{ groups[_migrate_group] | default([]) | reject('in', _migrate_fenced) | list }}"
_migrate_delegate: "{{ interlock_etcd_migrate_delegate | default(inventory_hostname) }}"
_migrate_timeout: "{{ interlock_etcd_migrate_timeout | default(300) }}"
_migrate_units: "{{ interlock_etcd_migrate_units | default([]) }}"
_migrate_pods: "{{ interlock_etcd_migrate_pods | default([]) }}"
_migrate_required_files: "{{ interlock_etcd_migrate_require_content | selectattr('path', 'defined') | list }}"

# The requirements, with one that has no path repeated for each pod's manifest.
_migrate_requirements: >-
  {%- set all = namespace(entries=_migrate_required_files) -%}
  {%- for entry in interlock_etcd_migrate_require_content if entry.path is not defined -%}
  {%- for manifest in interlock_staged_manifests.values() -%}
  {%- set all.entries = all.entries + [{'path': manifest, 'regexp': entry.regexp}] -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ all.entries }}

# A list of {host, unit}.
_migrate_clients: >-
  {%- set all = namespace(entries=[]) -%}
  {%- for pattern, units in (interlock_etcd_migrate_clients | default({})).items() -%}
  {%- for host in query('ansible.builtin.inventory_hostnames', pattern) if host not in _migrate_fenced -%}
  {%- for unit in [units] | flatten -%}
  {%- set all.entries = all.entries + [{'host': host, 'unit': unit}] -%}
  {%- endfor -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ all.entries }}

# The servers that have not come as far as this one.
_migrate_behind: >-
  {{ _migrate_servers | map('extract', hostvars) | rejectattr('_migrate_stage', 'eq', _migrate_stage) | map(attribute='inventory_hostname') | list }}
_migrate_switching: "{{ _migrate_servers | map('extract', hostvars, '_migrate_to_hold') | map('bool') | select | list | length > 0 }}"
