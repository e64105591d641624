- name: Tell the masters about the etcd members
  hosts: masters
  tasks:
    - name: Write the list of members
      ansible.builtin.copy: {dest: /etc/apiserver/members, content: "10.77.0.254\n", mode: "0644"}
      notify: restart apiserver
  handlers:
    - name: restart apiserver
      ansible.builtin.service: {name: apiserver, state: restarted}
