---
_interlock_prefix: interlock_etcd_upgrade_
_interlock_options:
  interlock_etcd_upgrade_group: {type: str}
  interlock_etcd_upgrade_version: {type: str, required: true}
  interlock_etcd_upgrade_steps: {type: list, elements: str, required: true}
  interlock_etcd_upgrade_member_url: {type: str, required: true}
  interlock_etcd_upgrade_backup_dir: {type: str}
  interlock_etcd_upgrade_etcdctl: {type: str}
  interlock_etcd_upgrade_timeout: {type: int}
  interlock_etcd_upgrade_turn_timeout: {type: int}
  interlock_etcd_upgrade_etcdutl: {type: str}
  interlock_etcd_upgrade_data_dir: {type: str}
  interlock_etcd_upgrade_wal_dir: {type: str}
  interlock_etcd_upgrade_restart: {type: list, elements: str}
_interlock_problems: |
  {% set absent = _upgrade_members | reject('in', ansible_play_hosts) | list %}
  {% if ansible_play_hosts_all | reject('in', _upgrade_members) | list %}
    Give interlock_etcd_upgrade_group with -e or on import_playbook: Ansible chooses a play's hosts before it reads the inventory's variables.
  {% elif absent %}
    These members have failed or are left out by --limit: {{ absent | join(', ') }}.
  {% endif %}
  {% if interlock_etcd_upgrade_version | string is not match('v?3[.][0-9]+([.][0-9]+)?$') %}
    interlock_etcd_upgrade_version must be like 3.6 or 3.6.4, not {{ interlock_etcd_upgrade_version }}.
  {% endif %}
  {% if interlock_etcd_upgrade_member_url is not match('https?://[^/,]+$') %}
    interlock_etcd_upgrade_member_url must be the member's own client URL, such as https://10.0.0.1:2379.
  {% endif %}
  {% if not interlock_etcd_upgrade_steps %}
    interlock_etcd_upgrade_steps names no task file or role.
  {% endif %}
  {% if _upgrade_backup_dir is not match('/') %}
    interlock_etcd_upgrade_backup_dir must be an absolute path.
  {% endif %}
_interlock_steps:
  - "{{ interlock_etcd_upgrade_steps }}"
  - "{{ interlock_etcd_upgrade_restart | default([]) }}"

# By the minor version to reach, the release that every member must run first, from etcd's upgrade guides.
_upgrade_minimums:
  "3.3": {release: 3.2.31, only_with_auth: true}
  "3.6": {release: 3.5.32, only_with_auth: false}
  "3.7": {release: 3.6.11, only_with_auth: false}

_upgrade_group: "{{ interlock_etcd_upgrade_group | default('etcd') }}"
_upgrade_members: "{{ groups[_upgrade_group] | default([]) }}"
_upgrade_target: "{{ interlock_etcd_upgrade_version | string | regex_replace('^v', '') }}"
_upgrade_minor: "{{ _upgrade_target.split('.')[:2] | join('.') }}"
_upgrade_timeout: "{{ interlock_etcd_upgrade_timeout | default(300) }}"
_upgrade_backup_dir: "{{ interlock_etcd_upgrade_backup_dir | default('/var/backups/etcd') }}"
# With .upgrade or .restart added, a file that exists while the user's steps have the member.
# It names the version, since a member that is down cannot be asked whether it would skip one.
_upgrade_marker: "{{ _upgrade_backup_dir }}/unfinished-{{ _upgrade_minor }}-{{ inventory_hostname }}"

_upgrade_urls: "{{ _upgrade_members | map('extract', hostvars, '_upgrade_url') | list }}"
# This host's entry in the gate's last answer.
_upgrade_member: "{{ _gate_said.members | selectattr('name', 'eq', _gate_said.member) | first }}"
# The hosts that vote and have answered.
_upgrade_voters: >-
  {{ _upgrade_members | zip(_upgrade_members | map('extract', hostvars, '_upgrade_status'))
     | selectattr('1.voter') | selectattr('1.version', 'defined') | map('first') | list }}
_upgrade_any_pending: "{{ _upgrade_members | map('extract', hostvars, '_upgrade_pending') | map('bool') | select | list | length > 0 }}"
_upgrade_drops_v2: "{{ _upgrade_minor == '3.6' and not (_upgrade_status.version | default('')).startswith('3.6.') }}"

_gate_options:
  product: etcd
  endpoints: "{{ _upgrade_urls }}"
  member: "{{ _upgrade_url }}"
  size: "{{ _upgrade_members | length }}"
  allow_outage: true # A cluster of one or two has no other way.
  timeout: "{{ _upgrade_timeout }}"
  turn_timeout: "{{ interlock_etcd_upgrade_turn_timeout | default(omit) }}"
  ca_cert: "{{ interlock_etcd_ca_cert | default('') }}"
  client_cert: "{{ interlock_etcd_client_cert | default('') }}"
  client_key: "{{ interlock_etcd_client_key | default('') }}"
  user: "{{ interlock_etcd_user | default('') }}"
  password: "{{ interlock_etcd_password | default('') }}"

# For the snapshot. The login goes through standard input: a task's environment shows in ps and under -vvv.
_upgrade_login: "{{ [interlock_etcd_user | default(''), interlock_etcd_password | default('')] | select | join(':') }}"
_upgrade_etcdctl:
  - /bin/sh
  - -c
  - IFS= read -r ETCDCTL_USER; export ETCDCTL_USER; exec "$@"
  - sh
  - "{{ interlock_etcd_upgrade_etcdctl | default('etcdctl') }}"
# etcdctl refuses a flag whose variable is set too, so all goes through the environment.
_upgrade_environment:
  ETCDCTL_API: "3"
  ETCDCTL_DIAL_TIMEOUT: 15s # It covers the login, for which a busy member needs more than the usual two seconds.
  ETCDCTL_ENDPOINTS: "{{ interlock_etcd_upgrade_member_url }}"
  ETCDCTL_CACERT: "{{ interlock_etcd_ca_cert | default('') }}"
  ETCDCTL_CERT: "{{ interlock_etcd_client_cert | default('') }}"
  ETCDCTL_KEY: "{{ interlock_etcd_client_key | default('') }}"
_upgrade_v2store_check: >-
  files/check_v2store.sh {{ interlock_etcd_upgrade_etcdutl | default('etcdutl') | quote }}
  {{ interlock_etcd_upgrade_data_dir | default('/var/lib/etcd') | quote }} {{ interlock_etcd_upgrade_wal_dir | default('') | quote }}
