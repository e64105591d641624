# The action plugin's half on the host. The plugin sets these variables above,
# and calls one of the last two functions below:
#
#   _module          its name
#   _amd64, _arm64   "SHA256-SIZE" of each binary that the collection has
#   _parent          the user's interlock_remote_dir, or empty
#   _upload          where the binary was just uploaded, or empty

# Says what the plugin must know, in place of a result.
answer() {
  printf '\ninterlock-%s %s\n' "$1" "$2"
  exit 1
}

# Succeeds if no other user can replace anything in a folder, given without links.
is_guarded() {
  above=$1
  set --
  while [ -n "$above" ]; do
    set -- "$@" "$above"
    above=${above%/*}
  done
  entries=$(stat -c %u:%A / "$@") || return
  for entry in $entries; do
    case $entry in
      0:*[tT] | "$uid":*[tT] | 0:d????-??-? | "$uid":d????-??-?) ;;
      *) return 1 ;;
    esac
  done
}

# Sets folder to this user's own one inside a parent, or problem to why it cannot.
open_folder() {
  problem="it is not the absolute path of a folder"
  case $1 in /*) ;; *) return 1 ;; esac
  real=$(cd -P "$1" 2> /dev/null && pwd) || return
  problem="another user can write to it, or to a folder above it"
  is_guarded "$real" || return
  folder=${real%/}/.interlock-$uid
  problem="this user cannot write to it"
  [ -d "$folder" ] || mkdir "$folder" 2> /dev/null || [ -d "$folder" ] || return
  problem="$folder is not a folder that only this user can write to"
  case $(stat -c %u:%A "$folder") in "$uid":d????-??-?) ;; *) return 1 ;; esac
}

can_execute() {
  problem="$folder is read-only or full"
  probe=$(mktemp "$folder/$_module-probe.XXXXXX" 2> /dev/null) || return
  echo 'exit 0' > "$probe" && chmod 700 "$probe" && problem="it is on a file system that is mounted noexec" && "$probe" 2> /dev/null
  status=$?
  rm -f "$probe"
  return $status
}

# The checksum is taken of the private copy, which no one else can change afterwards.
install_upload() {
  copy=$(mktemp "$folder/$_module-upload.XXXXXX") || answer refused "cannot write to $folder"
  trap 'rm -f "$copy"' EXIT
  problem=$(dd if="$_upload" of="$copy" bs=1048576 conv=fsync 2>&1) || answer refused "cannot store the module in $folder: $problem"
  sum=$(sha256sum < "$copy") || answer refused "the host has no sha256sum to check the module with"
  [ "${sum%% *}" = "${wanted%-*}" ] || answer refused "the uploaded module has the wrong checksum: install the collection again"
  { chmod 700 "$copy" && mv -f "$copy" "$binary"; } || answer refused "cannot store $binary"
  # A younger version may be another controller's.
  find "$folder" -type f -name "$_module-*" -mtime +30 -exec rm -f {} + 2> /dev/null
}

# Prints the binary's path. Being a subshell, it leaves the module's environment alone.
locate() (
  PATH=/usr/bin:/bin:$PATH
  umask 077
  set -f
  platform=$(uname -sm)
  case $platform in
    "Linux x86_64") architecture=amd64 wanted=$_amd64 ;;
    "Linux aarch64" | "Linux arm64") architecture=arm64 wanted=$_arm64 ;;
    *) wanted= ;;
  esac
  [ -n "$wanted" ] || answer unsupported "$platform"

  uid=$(id -u)
  if [ -n "$_parent" ]; then set -- "$_parent"; else set -- "$HOME" /var/tmp; fi
  problems=
  for parent; do
    if open_folder "$parent"; then
      binary=$folder/$_module-${wanted%-*}
      if [ -x "$binary" ] && [ "$(stat -c %s "$binary")" = "${wanted#*-}" ]; then
        printf %s "$binary"
        exit 0
      elif can_execute; then
        [ -n "$_upload" ] || answer absent "$architecture"
        install_upload
        printf %s "$binary"
        exit 0
      fi
    fi
    problems="$problems$parent: $problem; "
  done
  answer refused "user $uid has no folder to run the module from (${problems%; }). Set interlock_remote_dir to one"
)

report_path() {
  _found=$(locate) && answer ready "$_found"
  printf '%s\n' "$_found"
}

# printf is built in, so the arguments never show in the list of processes.
run_module() {
  if _found=$(locate); then printf %s "$1" | "$_found"; else printf '%s\n' "$_found"; fi
}
