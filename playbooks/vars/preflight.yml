---
_interlock_prefix: interlock_preflight_
_interlock_options:
  interlock_preflight_hosts: {type: str}
  interlock_preflight_os: {type: dict, required: true}
  interlock_preflight_kernel_modules: {type: list, elements: str}
  interlock_preflight_infra_nodes: {type: int}
  interlock_preflight_infra_selector: {type: str}
  interlock_preflight_node_group: {type: str}
  interlock_preflight_node_labels: {type: raw}
  interlock_preflight_schedulable: {type: bool}
_interlock_problems: |
  {% if interlock_preflight_os is not mapping or not interlock_preflight_os %}
    interlock_preflight_os must map each distribution to its oldest release, such as {"RedHat": "7.4"}.
  {% else %}
    {% for name, release in interlock_preflight_os.items() if release is float %}
      Quote the release of {{ name }} in interlock_preflight_os: YAML reads 8.10 as 8.1.
    {% endfor %}
  {% endif %}

_preflight_modules: "{{ ([interlock_preflight_kernel_modules | default([])] | flatten | join(',')).split(',') | map('trim') | select | list }}"
