- name: Sync the schema, which needs the upgraded database
  ansible.builtin.get_url: {url: "http://h1:3306/version", dest: /srv/synced-with, force: true, mode: "0644"}

- name: Start the API
  ansible.builtin.service: {name: api, state: started}
