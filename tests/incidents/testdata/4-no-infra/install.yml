# Broken: it checks nothing first, and passes although no node can take the router.
- name: Install the nodes
  hosts: nodes
  tasks:
    - name: Register the node with its group's labels
      ansible.builtin.copy:
        dest: /etc/node-labels
        content: "{{ (openshift_node_groups | selectattr('name', 'eq', openshift_node_group_name) | first).labels | join(',') }}\n"
        mode: "0644"

    - name: Schedule the router where the labels allow it
      ansible.builtin.shell: if grep -q node-role.kubernetes.io/infra=true /etc/node-labels; then systemd-run --unit router sleep infinity; fi
