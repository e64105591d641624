# Runs one host: boot.sh NAME FOLDER BASE SHARED CGROUP...
# This is process 1 of namespaces of its own, so when it exits the kernel ends
# the host and drops its mounts.
set -eu
name=$1 dir=$2 base=$3 shared=$4
shift 4
cgroups=("$@")
root=$dir/root

mkdir -p "$dir"/{upper,work,root,containerd} "${cgroups[@]}"
mount -t tmpfs tmpfs /run
mount -t overlay overlay -o "lowerdir=$base,upperdir=$dir/upper,workdir=$dir/work" "$root"

echo "$name" > "$root/etc/hostname"
cp "$dir/hosts" "$root/etc/hosts"
: > "$root/etc/machine-id"
: > "$root/etc/resolv.conf"
rm -f "$root/var/lib/dbus/machine-id" "$root"/etc/systemd/system/timers.target.wants/* \
  "$root"/etc/systemd/system/multi-user.target.wants/{containerd,e2scrub_reap}.service
ln -s /dev/null "$root/etc/systemd/system/console-getty.service"
install -m 644 "$dir/../key.pub" "$root/etc/ssh/lab_keys"
# Without PAM a login does not start a user manager, which saves most of its cost.
printf '%s\n' 'AuthorizedKeysFile /etc/ssh/lab_keys' 'UsePAM no' 'MaxSessions 200' 'MaxStartups 200' \
  > "$root/etc/ssh/sshd_config.d/lab.conf"

# containerd cannot put its overlays on an overlay, so its folder is bound in.
boot() (
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" > "$cgroup/cgroup.procs"; done
  exec systemd-nspawn --boot --directory="$root" --machine="$name" --register=no --keep-unit \
    --console=read-only --network-namespace-path=/proc/1/ns/net \
    --resolv-conf=off --timezone=off --link-journal=no \
    --bind="$dir/containerd:/var/lib/containerd" --bind-ro="$shared:/opt/lab"
)

# The host starts again if it asked to reboot (status 133) or a test crashed it.
while true; do
  status=0
  boot || status=$?
  [ $status = 133 ] || rm "$dir/crashed" || break
done < /dev/null >&2 &

echo ready
read -r _ || true
