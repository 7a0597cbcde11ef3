# shellcheck shell=bash
# Gives a node that lacks it the setting for VXLAN devices, also for one that flannel has made already. In: FILES.
put_files "$FILES"
if [[ $CHANGED && -e /sys/class/net/flannel.1 ]] && systemctl is-active -q systemd-udevd; then
  udevadm control --reload
  udevadm trigger --action=add /sys/class/net/flannel.1
fi
