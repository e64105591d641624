# The kubelet that runs static pods in tests/lab.
command -v kubelet > /dev/null || conda kubelet kubernetes-node
