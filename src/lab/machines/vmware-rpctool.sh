#!/bin/sh
# Stands in for VMware Tools in a VM. The host's keys come through QEMU's firmware settings.
read -r verb key value <<END
$*
END
given=/sys/firmware/qemu_fw_cfg/by_name/opt
published=/run/guestinfo.d
# cloud-init may ask before udev has loaded any module.
[ -d $given ] || /usr/sbin/modprobe qemu_fw_cfg
case $verb in
  info-set) mkdir -p $published && printf %s "$value" >"$published/$key" ;;
  info-get) cat "$published/$key" 2>/dev/null || cat "$given/$key/raw" 2>/dev/null || { echo "No value found" >&2 && exit 1; } ;;
  *) exit 1 ;;
esac
