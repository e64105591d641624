# Broken: the imported playbook's handler starts the server while it still says etcd2.
- name: Move the data
  hosts: masters
  tasks:
    - name: Stop the API server
      ansible.builtin.service: {name: apiserver, state: stopped}

    - name: Migrate
      etcd_migrate: {endpoints: "http://10.77.0.254:2379"}
      run_once: true

- import_playbook: etcd_urls.yml

- name: Switch to v3
  hosts: masters
  tasks:
    - name: Set the storage backend
      ansible.builtin.replace: {path: /etc/apiserver/config.yaml, regexp: etcd2, replace: etcd3}

    - name: Start the API server
      ansible.builtin.service: {name: apiserver, state: started}
