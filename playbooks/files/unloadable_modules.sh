#!/bin/sh
# Prints a line for each named kernel module that could not be loaded. Loads none.
PATH=$PATH:/usr/sbin:/sbin

for module in "$@"; do
  if [ -d "/sys/module/$(printf %s "$module" | tr - _)" ]; then
    continue
  elif ! plan=$(modprobe --dry-run --verbose -- "$module" 2>&1); then
    cause=$plan
  elif cause=$(printf '%s\n' "$plan" | grep -E '^install +([^ ]*/)?(true|false) *$'); then
    cause="modprobe.d disables it ($cause)"
  elif [ -n "$plan" ] && [ "$(cat /proc/sys/kernel/modules_disabled 2> /dev/null)" = 1 ]; then
    cause="kernel.modules_disabled is 1"
  else
    continue
  fi
  printf 'the kernel module %s cannot load: %s\n' "$module" "$(printf %s "$cause" | tr '\n' ' ')"
done
