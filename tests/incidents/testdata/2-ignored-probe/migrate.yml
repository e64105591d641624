# Broken: the probe's URL has the wrong scheme, and its TLS error reads as "no v2 data".
- name: Move to etcd3
  hosts: masters
  tasks:
    - name: Look for v2 data
      ansible.builtin.command: etcdctl --endpoints https://10.77.0.254:2379 ls /registry
      environment: {ETCDCTL_API: "2"}
      register: old_data
      failed_when: false
      changed_when: false

    - name: Migrate
      etcd_migrate: {endpoints: "https://10.77.0.254:2379"}
      run_once: true
      when: old_data.rc == 0

    - name: Set the storage backend
      ansible.builtin.replace: {path: /etc/kubernetes/manifests/kube-apiserver.yaml, regexp: etcd2, replace: etcd3}
