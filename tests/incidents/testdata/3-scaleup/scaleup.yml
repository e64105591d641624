# Broken: the prerequisites run on every host.
- import_playbook: prerequisites.yml

- name: Join the new nodes
  hosts: new_nodes
  roles: [node]
