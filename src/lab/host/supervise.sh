#!/bin/bash
# Runs one guest from power on to power off, through any reboots. guests.ts sets the environment.
set -uo pipefail
here=$(dirname "$0")

release() {
  nsenter --net="$NETWORK" ip link delete "$PORT" 2>/dev/null
  bash "$here/remove-cgroups.sh" "$LAB" "$NAME"
}

until [ -e "$GUEST/stop" ]; do
  rm -f "$GUEST/upper/.rebooting"
  release
  unshare --net --mount --uts --ipc --pid --fork --kill-child bash "$here/attach.sh"
  [ -e "$GUEST/upper/.rebooting" ] || break
done
release
