- name: Join, which needs the firewall rules
  ansible.builtin.copy: {src: /etc/firewall.rules, remote_src: true, dest: /etc/joined, mode: "0644"}
