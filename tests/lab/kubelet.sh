# Starts containerd and a standalone kubelet on a host: kubelet.sh ADDRESS
address=$1
mkdir -p /etc/kubernetes/manifests /etc/containerd

# A host may not write to cgroup controllers, which runc only accepts when rootless.
cat > /usr/local/bin/runc-rootless <<'END'
#!/bin/sh
exec /usr/sbin/runc --rootless=true "$@"
END

cat > /etc/containerd/config.toml <<'END'
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
disable_apparmor = true
disable_cgroup = true
restrict_oom_score_adj = true
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options = { BinaryName = "/usr/local/bin/runc-rootless", NoNewKeyring = true }
END

cat > /etc/kubernetes/kubelet.yaml <<'END'
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
staticPodPath: /etc/kubernetes/manifests
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# There is no API server.
enableServer: false
authentication:
  webhook:
    enabled: false
authorization:
  mode: AlwaysAllow
# The machine's resources are not this host's to manage.
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard:
  memory.available: 1Mi
failSwapOn: false
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
END

# The kubelet insists on kernel settings that a host cannot change. It is shown
# files that hold the values it wants; the machine's own stay as they are.
cat > /usr/local/bin/fake-kernel-settings <<'END'
#!/bin/sh -e
fake() {
  mountpoint -q "/proc/sys/$1" && return
  file=$(mktemp -p /run sysctl.XXXXXX)
  echo "$2" > "$file"
  mount --bind "$file" "/proc/sys/$1"
}
fake kernel/keys/root_maxbytes 25000000
fake kernel/keys/root_maxkeys 1000000
fake kernel/panic 10
fake kernel/panic_on_oops 1
fake vm/overcommit_memory 1
fake vm/panic_on_oom 0
ln -sfn /dev/null /dev/kmsg
END
chmod +x /usr/local/bin/{runc-rootless,fake-kernel-settings}

# The kubelet does not pull containerd in, so that a test can stop either alone.
cat > /etc/systemd/system/kubelet.service <<END
[Unit]
After=containerd.service
StartLimitIntervalSec=0

[Service]
ExecStartPre=/usr/local/bin/fake-kernel-settings
ExecStart=/opt/lab/kubelet --config=/etc/kubernetes/kubelet.yaml --node-ip=$address
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
END

systemctl --quiet enable containerd kubelet
systemctl start containerd
ctr --namespace k8s.io images import /opt/lab/image.tar > /dev/null
systemctl start kubelet
