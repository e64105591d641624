// Package gate tests kube_manifest_gate and hold_info through ansible-playbook,
// against a real kubelet and containerd in the lab.
package gate
