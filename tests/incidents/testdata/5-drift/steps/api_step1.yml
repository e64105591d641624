- name: Stop the API
  ansible.builtin.service: {name: api, state: stopped}
