# shellcheck shell=bash
# Has the node reboot a moment after this script has ended. In: MARK, if the reboot was itself requested.
exclusive
[[ -z $MARK ]] || mark reboot "$MARK $(</proc/sys/kernel/random/boot_id)"
sync
quietly systemd-run --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot
