---
_interlock_prefix: interlock_scaleup_
_interlock_options:
  interlock_scaleup_prerequisites: {type: list, elements: str, required: true}
  interlock_scaleup_join_node: {type: list, elements: str}
  interlock_scaleup_join_master: {type: list, elements: str}
  interlock_scaleup_existing_groups: {type: list, elements: str}
  interlock_scaleup_cluster_group: {type: str}
_interlock_problems: "{{ lookup('ansible.builtin.template', 'scaleup_problems.j2') }}"
_interlock_steps:
  - "{{ interlock_scaleup_prerequisites }}"
  - "{{ interlock_scaleup_join_master if 'new_masters' in group_names else [] }}"
  - "{{ interlock_scaleup_join_node if 'new_nodes' in group_names else [] }}"

_scaleup_new: "{{ groups['new_masters'] | default([]) + groups['new_nodes'] | default([]) }}"
