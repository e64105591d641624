---
# Moves a cluster's etcd v2 data to v3 while every API server is held down.
# See docs/runbooks/etcd_migrate.md.
#
# Ansible carries on without a host that has failed or is left out, so every
# proof below counts the inventory's group, not the hosts of the play.
- name: Check that every API server takes part
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/etcd_migrate.yml]
  tasks:
    # A play whose hosts are all missing is skipped, and would report success.
    - name: Check that an API server is in the run
      ansible.builtin.assert:
        that: _migrate_servers | intersect(ansible_play_hosts) | length > 0
        fail_msg: No host of the group {{ _migrate_group }} is in this run. Check interlock_etcd_migrate_group, the fenced hosts and --limit.
        quiet: true
      run_once: true

- name: Check the migration's input
  hosts: "{{ interlock_etcd_migrate_group | default('masters') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/etcd_migrate.yml]
  tasks:
    - name: Check the names of the variables for etcd
      ansible.builtin.import_tasks: tasks/check_etcd_names.yml

    - name: Check the variables
      ansible.builtin.import_tasks: tasks/check_input.yml

    - name: Load your steps
      ansible.builtin.import_tasks: tasks/load_steps.yml

- name: Migrate etcd from v2 to v3
  hosts: "{{ interlock_etcd_migrate_group | default('masters') }}"
  strategy: linear
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/etcd_migrate.yml]
  tasks:
    - name: Leave the fenced servers alone
      ansible.builtin.meta: end_host
      when: inventory_hostname in _migrate_fenced

    - name: Gather facts
      ansible.builtin.import_tasks: tasks/gather_facts.yml

    - name: Survey etcd
      etcd_migrate:
        <<: &migration
          <<: &selection
            endpoints: "{{ interlock_etcd_endpoints | default(omit) }}"
            http_endpoints: "{{ interlock_etcd_http_endpoints | default(omit) }}"
            ca_cert: "{{ interlock_etcd_ca_cert | default(omit) }}"
            client_cert: "{{ interlock_etcd_client_cert | default(omit) }}"
            client_key: "{{ interlock_etcd_client_key | default(omit) }}"
            user: "{{ interlock_etcd_user | default(omit) }}"
            password: "{{ interlock_etcd_password | default(omit) }}"
            v2_user: "{{ interlock_etcd_v2_user | default(omit) }}"
            v2_password: "{{ interlock_etcd_v2_password | default(omit) }}"
            prefixes: "{{ interlock_etcd_migrate_prefixes | default(omit) }}"
            exclude: "{{ interlock_etcd_migrate_exclude | default(omit) }}"
            hidden_keys: "{{ interlock_etcd_migrate_hidden_keys | default(omit) }}"
            data_dir: "{{ interlock_etcd_migrate_data_dir | default(omit) }}"
            wal_dir: "{{ interlock_etcd_migrate_wal_dir | default(omit) }}"
          profile: "{{ interlock_etcd_migrate_profile | default(omit) }}"
          merge: "{{ interlock_etcd_migrate_merge | default(omit) }}"
          on_conflict: "{{ interlock_etcd_migrate_on_conflict | default(omit) }}"
          backup: "{{ interlock_etcd_migrate_conflict_backup | default(omit) }}"
          allow_unauthenticated: "{{ interlock_etcd_migrate_allow_unauthenticated | default(omit) }}"
          quota_bytes: "{{ interlock_etcd_migrate_quota_bytes | default(omit) }}"
        state: surveyed
      run_once: true
      delegate_to: "{{ _migrate_delegate }}"
      register: _migrate_survey

    - name: Survey the servers, and refuse what cannot work
      ansible.builtin.import_tasks: tasks/etcd_migrate_survey.yml

    - name: Migrate while the servers are held
      block:
        - name: Hold the servers
          ansible.builtin.import_tasks: tasks/etcd_migrate_hold.yml

        - name: Migrate and verify
          etcd_migrate:
            <<: *migration
            state: migrated
          run_once: true
          delegate_to: "{{ _migrate_delegate }}"
          when: _migrate_survey.needed
          register: _migrate_copy

        - name: Switch the configuration
          ansible.builtin.import_tasks: tasks/etcd_migrate_switch.yml

        - name: Verify that v2 has not been written since
          etcd_migrate:
            <<: *migration
            state: migrated
          run_once: true
          delegate_to: "{{ _migrate_delegate }}"
          when: _migrate_switching | bool and not ansible_check_mode

        - name: Release the servers
          ansible.builtin.import_tasks: tasks/etcd_migrate_release.yml
      rescue:
        - name: Say how to go on
          ansible.builtin.fail:
            msg: >-
              {{ ansible_failed_result.msg | default('Another server has failed.') }}
              Any server that was held and not yet released stays held, under the hold etcd-migration, which hold_info lists.
              Mend the cause and run this playbook again: it goes on where it stopped. Do not start a server that still says v2.

    - name: Restart the clients
      ansible.builtin.include_tasks: tasks/etcd_migrate_clients.yml
      when: _migrate_clients | length > 0 and (_migrate_survey.needed or _migrate_survey.migration_finished)

    - name: Back v2 up and purge it
      etcd_migrate:
        <<: *selection
        state: purged
        backup: "{{ interlock_etcd_migrate_purge_backup }}"
        purge_auth: "{{ interlock_etcd_migrate_purge_auth | default(omit) }}"
      run_once: true
      delegate_to: "{{ _migrate_delegate }}"
      when: interlock_etcd_migrate_purge | default(false) | bool
