---
_interlock_prefix: interlock_stepped_upgrade_
_interlock_options:
  interlock_stepped_upgrade_id: {type: str, required: true}
  interlock_stepped_upgrade_steps: {type: dict, required: true}
  interlock_stepped_upgrade_groups: {type: list, elements: str}
  interlock_stepped_upgrade_store: {type: str, choices: [folder, etcd]}
  interlock_stepped_upgrade_path: {type: path}
  interlock_stepped_upgrade_delegate: {type: str}
  interlock_stepped_upgrade_timeout: {type: int}
  interlock_stepped_upgrade_resume: {type: bool}
_interlock_problems: "{{ lookup('ansible.builtin.template', 'stepped_upgrade_problems.j2') }}"
_interlock_steps: "{{ _stepped_plan | selectattr('group', 'in', _stepped_groups) | selectattr('group', 'in', group_names + ['all'])
  | map(attribute='steps') | list }}"

# A list of {group, number, steps}, in the order of the numbers.
_stepped_plan: >-
  {%- set plan = namespace(entries=[]) -%}
  {%- for group, numbered in interlock_stepped_upgrade_steps.items() if numbered -%}
  {%- for number, steps in numbered.items() if steps -%}
  {%- set plan.entries = plan.entries + [{'group': group, 'number': number | int, 'steps': [steps] | flatten}] -%}
  {%- endfor -%}
  {%- endfor -%}
  {{ plan.entries | sort(attribute='number') }}
_stepped_parties: "{{ _stepped_plan | map(attribute='group') | unique | list }}"
# Unless they are named, this run's groups are those that have all their hosts in it.
_stepped_chosen: >-
  {%- set chosen = namespace(groups=[]) -%}
  {%- for group in _stepped_parties if groups.get(group) and groups[group] is subset(ansible_play_hosts) -%}
  {%- set chosen.groups = chosen.groups + [group] -%}
  {%- endfor -%}
  {{ ([interlock_stepped_upgrade_groups | default(chosen.groups)] | flatten | join(',')).split(',') | map('trim') | select | list }}
_stepped_absent: "{{ _stepped_groups | select('in', groups) | map('extract', groups) | flatten | difference(ansible_play_hosts) }}"

_stepped_in_etcd: "{{ interlock_stepped_upgrade_store | default('folder') == 'etcd' }}"
_stepped_delegate: "{{ interlock_stepped_upgrade_delegate | default('localhost') }}"
