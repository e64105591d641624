---
# Sets _migrate_unmet, a sentence for each requirement that this server's configuration does not meet.
- name: Read the configuration
  ansible.builtin.slurp:
    src: "{{ item.path }}"
  loop: "{{ _migrate_requirements }}"
  register: _migrate_files
  failed_when: false # A file that cannot be read does not say v3.
  no_log: true

- name: See whether it says v3
  ansible.builtin.set_fact:
    _migrate_unmet: >-
      {%- set unmet = namespace(sentences=[]) -%}
      {%- for file in _migrate_files.results -%}
      {%- set text = file.content | default('') | b64decode | regex_replace('^\ufeff|\r$', '', multiline=true) -%}
      {%- if text is not search(file.item.regexp, multiline=true) or file.content is not defined -%}
      {%- set fault = ' does not match ' ~ file.item.regexp if file.content is defined else ' cannot be read' -%}
      {%- set unmet.sentences = unmet.sentences + [inventory_hostname ~ ': ' ~ file.item.path ~ fault] -%}
      {%- endif -%}
      {%- endfor -%}
      {{ unmet.sentences }}
