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
  ansible.builtin.import_tasks: etcd_upgrade_etcdctl.yml
  vars:
    _upgrade_command: [snapshot, save, "{{ _upgrade_backup_dir }}/before-{{ _upgrade_target }}-{{ now(utc=true).strftime('%Y%m%dT%H%M%SZ') }}.db"]
    _upgrade_failure: No snapshot was saved, so no member is touched
  when:
    - not ansible_check_mode
    - inventory_hostname == _upgrade_members | map('extract', hostvars) | selectattr('_upgrade_status') | map(attribute='inventory_hostname') | first
