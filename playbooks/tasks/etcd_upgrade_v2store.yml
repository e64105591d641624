---
# Purged v2 data stays in a member's last snapshot and in its log, and stops
# 3.6, until the member takes a new snapshot. It can be made to only by a flag.
- name: Check the member's files for v2 data
  ansible.builtin.script:
    cmd: "{{ _upgrade_v2store_check }}"
  check_mode: false
  changed_when: false
  register: _upgrade_found
  failed_when: false # The next task fails on any answer but "none" and "some".

- name: Refuse a member that cannot be checked
  ansible.builtin.fail:
    msg: >-
      Cannot tell whether {{ inventory_hostname }} has v2 data:
      {{ _upgrade_found.stdout_lines | default([_upgrade_found.msg | default('')]) | join('; ') }}
  when: _upgrade_found.rc | default(1) not in [0, 3]

- name: Have the member take a snapshot
  when: _upgrade_found.rc == 3
  block:
    - name: Refuse a member that cannot be made to
      ansible.builtin.fail:
        msg: >-
          The snapshot or log of {{ inventory_hostname }} has v2 data, which stops 3.6. If v2 is purged, a new snapshot clears that:
          set interlock_etcd_upgrade_restart to steps that restart a member with the flags in interlock_etcd_flags.
      when: interlock_etcd_upgrade_restart is not defined

    - name: Restart it with a snapshot count of one, and then as it was
      ansible.builtin.include_tasks: etcd_upgrade_restart.yml
      loop: [[--snapshot-count=1], []]
      loop_control: {loop_var: interlock_etcd_flags}

    - name: Check the member's files again
      ansible.builtin.script:
        cmd: "{{ _upgrade_v2store_check }}"
      changed_when: false
      register: _upgrade_left
      failed_when: _upgrade_left.rc not in [0, 3]
      when: not ansible_check_mode

    - name: Refuse while v2 data remains
      ansible.builtin.fail:
        msg: >-
          v2 data remains on {{ inventory_hostname }} after a new snapshot ({{ _upgrade_left.stdout | trim }}).
          Purge it with etcd_migrate, which needs --enable-v2=true. Then switch the v2 API off: even a request for /health writes to v2's log.
      when: _upgrade_left is not skipped and _upgrade_left.rc == 3

    - name: Warn that check mode has taken no snapshot
      ansible.builtin.debug:
        msg: "WARNING: a real run stops unless a new snapshot clears {{ inventory_hostname }} of v2 data."
      when: ansible_check_mode
