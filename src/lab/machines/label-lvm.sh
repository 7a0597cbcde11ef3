#!/bin/sh
# Process 1 of a short boot. It lays two logical volumes over a swap and a file system that are on the disk already.
export PATH=/usr/sbin:/usr/bin DM_DISABLE_UDEV=1
mkdir -p /proc /sys /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
modprobe -a vmw_pvscsi sd_mod dm_mod
while [ ! -b /dev/sda1 ]; do sleep 0.2; done
untouched="--activate n --zero n --wipesignatures n"
# shellcheck disable=SC2086 # it is several words
if lvm vgcreate vg /dev/sda1 && lvm lvcreate $untouched -L 512M -n swap vg && lvm lvcreate $untouched -l 100%FREE -n root vg; then
  echo LABELLED
fi
sync
poweroff -f
