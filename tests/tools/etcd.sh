# etcd 3.4, 3.5 and 3.6, each in etcd-VERSION/bin.

# Debian's packages are unpacked, not installed: installing etcd-server would
# start a system etcd on the default port.
unpack_debian_etcd() {
  local folder=$INTERLOCK_TOOLS/etcd-3.4 work
  [ -x "$folder/bin/etcd" ] && return
  work=$(mktemp -d)
  (
    flock 9
    cd "$work"
    apt-get download -qq etcd-server etcd-client 2> /dev/null ||
      { apt-get update -qq && apt-get download -qq etcd-server etcd-client; }
    for package in *.deb; do dpkg-deb -x "$package" .; done
  ) 9> "$INTERLOCK_TOOLS/apt.lock"
  if ! "$work/usr/bin/etcd" --version | grep -q 'Version: 3\.4\.'; then
    echo "this Debian's etcd is not 3.4; Debian 12's is" >&2
    rm -rf "$work"
    return 1
  fi
  mkdir -p "$folder/bin"
  mv "$work/usr/bin/etcdctl" "$work/usr/bin/etcd" "$folder/bin/"
  rm -rf "$work"
}

# build_etcd FOLDER PROGRAM PACKAGE builds at the versions that FOLDER/go.mod pins.
build_etcd() {
  local program=$INTERLOCK_TOOLS/$1/bin/$2 pins
  pins=$(cat "$1/go.mod" "$1/go.sum" | sha256sum)
  [ "$(cat "$program.pins" 2> /dev/null)" = "$pins" ] && return
  CGO_ENABLED=0 go build -C "$1" -trimpath -ldflags='-s -w' -o "$program" "$3"
  echo "$pins" > "$program.pins"
}

unpack_debian_etcd
build_etcd etcd-3.5 etcd go.etcd.io/etcd/server/v3
build_etcd etcd-3.5 etcdutl go.etcd.io/etcd/etcdutl/v3
build_etcd etcd-3.6 etcd go.etcd.io/etcd/server/v3
build_etcd etcd-3.6 etcdutl go.etcd.io/etcd/etcdutl/v3
