# shellcheck shell=bash
# Sets up a master's scheduled backups in the folder AGENT, or with no FILES ends them. The store is left as it is.
exclusive
if [[ -z $FILES ]]; then
  systemctl disable -q --now drover-backup.timer drover-backup.service 2>/dev/null || true
  rm -rf "$AGENT" /etc/systemd/system/drover-backup.{service,timer}
  systemctl daemon-reload
  exit
fi
has age || install_packages age
put_files "$FILES"
[[ $CHANGED != */systemd/* ]] || systemctl daemon-reload
systemctl enable -q --no-reload drover-backup.timer
systemctl restart drover-backup.timer
