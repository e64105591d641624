# The root file system that every host of tests/lab boots from.
debian debootstrap systemd-container iproute2 openssh-client util-linux

packages=systemd,systemd-sysv,dbus,openssh-server,python3,iproute2,sudo,procps,kmod,containerd,runc
base=$INTERLOCK_TOOLS/lab-base
if [ "$(cat "$base/packages" 2> /dev/null)" != "$packages" ]; then
  if [ "$(id -u)" != 0 ]; then
    echo "building the lab's hosts needs root" >&2
    exit 1
  fi
  rm -rf --one-file-system "$base"
  mkdir -p "$base"
  # In a mount namespace of its own, an interrupted build leaves nothing mounted.
  unshare --mount debootstrap --variant=minbase --include="$packages" bookworm "$base/root" > "$base/build.log" 2>&1 ||
    { tail "$base/build.log" >&2; exit 1; }
  rm -f "$base"/root/var/cache/apt/archives/*.deb
  echo "$packages" > "$base/packages"
fi
