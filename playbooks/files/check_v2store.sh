#!/bin/sh
# check_v2store.sh ETCDUTL DATA_DIR [WAL_DIR]
# Exits 0 if a member's snapshot and log are free of v2 data, 3 if they are
# not, and 1 if that cannot be told.
etcdutl=$1 data=$2 wal=${3:-$2/member/wal}

# etcdutl passes a folder that has no log.
if ! ls -- "$wal"/*.wal "$data/member/snap/db" > /dev/null; then
  echo "$data and $wal are not the folders of an etcd member"
  exit 1
fi

# etcdutl tidies the folder that it is given, so it gets links, not the running member's files.
view=$(mktemp -d) || exit 1
trap 'rm -rf "$view"' EXIT
mkdir -p "$view/member/snap" || exit 1
for snapshot in "$data"/member/snap/*.snap; do
  [ ! -e "$snapshot" ] || ln -s "$(readlink -f "$snapshot")" "$view/member/snap/" || exit 1
done
ln -s "$(readlink -f "$wal")" "$view/member/wal" || exit 1

said=$("$etcdutl" check v2store --data-dir "$view" 2>&1)
status=$?
printf '%s\n' "$said" | tail -n 1
case $status:$said in
  0:*'No custom content found in both'*) exit 0 ;;
  *'detected custom'*) exit 3 ;;
esac
echo "this needs the etcdutl of a 3.5 release that checks the log too; 3.6's has no such command"
exit 1
