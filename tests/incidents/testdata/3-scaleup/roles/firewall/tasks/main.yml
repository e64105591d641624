- name: Write the firewall rules
  ansible.builtin.copy: {dest: /etc/firewall.rules, content: "allow 10250\n", mode: "0644"}
