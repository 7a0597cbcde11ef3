#!/bin/bash
# Stands in for VMware Tools. It keeps what the guest publishes; the host's keys reach cloud-init as variables.
read -r verb key value <<<"$*"
store=/run/guestinfo.d
case $verb in
  info-set) mkdir -p $store && printf %s "$value" >"$store/$key" ;;
  info-get) cat "$store/$key" 2>/dev/null || { echo "No value found" >&2 && exit 1; } ;;
  *) exit 1 ;;
esac
