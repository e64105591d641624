---
# Runs the step interlock_step_number for every group of this run that has one.
- name: Run a step
  collections: [interlock.cluster] # An include forgets the playbook's collection once another has been imported.
  vars:
    _stepped_now: "{{ _stepped_left | selectattr('number', 'eq', interlock_step_number) | list }}"
    _stepped_failed: >-
      {{ _stepped_now | map(attribute='group') | map('extract', groups) | flatten | unique | map('extract', hostvars)
         | rejectattr('_stepped_done', 'eq', 'step ' ~ interlock_step_number) | map(attribute='inventory_hostname') | list }}
  block:
    - name: Wait until every group is ready for step {{ interlock_step_number }}
      step_barrier:
        <<: &barrier
          name: "{{ interlock_stepped_upgrade_id }}"
          parties: "{{ _stepped_parties }}"
          path: "{{ omit if _stepped_in_etcd | bool else interlock_stepped_upgrade_path | default('~/.local/state/interlock/barriers') }}"
          endpoints: "{{ interlock_etcd_endpoints | default(omit) if _stepped_in_etcd | bool else omit }}"
          ca_cert: "{{ interlock_etcd_ca_cert | default(omit) }}"
          client_cert: "{{ interlock_etcd_client_cert | default(omit) }}"
          client_key: "{{ interlock_etcd_client_key | default(omit) }}"
          user: "{{ interlock_etcd_user | default(omit) }}"
          password: "{{ interlock_etcd_password | default(omit) }}"
        party: "{{ _stepped_now[0].group }}"
        step: "{{ interlock_step_number - 1 }}"
        timeout: "{{ interlock_stepped_upgrade_timeout | default(3600) }}"
      run_once: true
      vars: {ansible_become: false}
      delegate_to: "{{ _stepped_delegate }}"
      when: not (ansible_check_mode and _stepped_run.aborted is defined)

    - name: Run the step on each host, and keep a failure for the abort
      block:
        - name: Run step {{ interlock_step_number }}
          ansible.builtin.include_tasks: user_step.yml
          loop: "{{ _stepped_now | selectattr('group', 'in', group_names + ['all']) | map(attribute='steps') | flatten }}"
          loop_control: {loop_var: interlock_step}

        - name: Run its handlers
          ansible.builtin.meta: flush_handlers

        - name: Note that this host has finished
          ansible.builtin.set_fact:
            _stepped_done: "step {{ interlock_step_number }}"
      rescue:
        - name: Note why this host has failed
          ansible.builtin.set_fact:
            _stepped_cause: "{{ ansible_failed_result.msg | default('no message') }}"

    # A host that is unreachable gets no rescue, so this goes by who has finished.
    - name: Stop every group if a host has not finished
      when: _stepped_failed | length > 0
      run_once: true
      vars:
        _stepped_reason: >-
          step {{ interlock_step_number }} failed on {{ _stepped_failed | join(', ') }}:
          {{ hostvars[_stepped_failed[0]]._stepped_cause | default('unreachable') }}
      block:
        - name: Abort the run
          step_barrier:
            <<: *barrier
            state: aborted
            party: "{{ _stepped_groups | select('in', hostvars[_stepped_failed[0]].group_names + ['all']) | first }}"
            reason: "{{ _stepped_reason }}"
          vars: {ansible_become: false}
          delegate_to: "{{ _stepped_delegate }}"

        - name: Say how to go on
          ansible.builtin.fail:
            msg: "{{ _stepped_reason }}. Mend that, and run again with the same id: it goes on from this step."

    # Each group arrives just short of its next step, so that it slows no one until then.
    - name: Arrive
      step_barrier:
        <<: *barrier
        party: "{{ item }}"
        state: "{{ 'arrived' if _stepped_later else 'finished' }}"
        step: "{{ _stepped_later[0].number - 1 if _stepped_later else omit }}"
        wait: false
      vars:
        ansible_become: false
        _stepped_later: "{{ _stepped_left | selectattr('group', 'eq', item) | selectattr('number', 'gt', interlock_step_number) | list }}"
      loop: "{{ _stepped_now | map(attribute='group') | list }}"
      run_once: true
      delegate_to: "{{ _stepped_delegate }}"
      when: not (ansible_check_mode and _stepped_run.aborted is defined)
