- name: Prerequisites
  hosts: all
  roles: [firewall]
