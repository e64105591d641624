---
- name: Look for the folder for backups
  ansible.builtin.stat:
    path: "{{ _upgrade_backup_dir }}"
    follow: true
  register: _upgrade_backup_folder

# One that exists, such as /var/backups, keeps its mode.
- name: Make the folder for backups
  ansible.builtin.file:
    path: "{{ _upgrade_backup_dir }}"
    state: directory
    mode: "0700"
  when: _upgrade_backup_folder.stat.isdir is not defined

# Each run saves its own: one from an earlier attempt may be days old.
- name: Save a snapshot on the first member that answers
  ansible.builtin.command:
    argv: "{{ _upgrade_etcdctl + ['snapshot', 'save', _upgrade_backup_dir ~ '/before-' ~ _upgrade_target ~ '-' ~ _upgrade_time ~ '.db'] }}"
    stdin: "{{ _upgrade_login }}"
  environment: "{{ _upgrade_environment }}"
  no_log: "{{ interlock_etcd_password is defined }}"
  vars:
    _upgrade_time: "{{ now(utc=true).strftime('%Y%m%dT%H%M%SZ') }}"
  changed_when: true
  when: inventory_hostname == _upgrade_members | map('extract', hostvars) | selectattr('_upgrade_status') | map(attribute='inventory_hostname') | first
