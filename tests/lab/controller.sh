# Holds the controller's network open, and at the end kills what was started in
# it, such as servers and ssh's shared connections.
echo ready
read -r _
for process in /proc/[0-9]*; do
  case ${process#/proc/} in
    # DialContext can leave the first thread of the test in this network.
    "$$" | "$PPID") ;;
    *) [ "$process/ns/net" -ef "/proc/$$/ns/net" ] && kill -KILL "${process#/proc/}" ;;
  esac
done
