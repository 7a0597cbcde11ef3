# shellcheck shell=bash
# Checks what cloud-init did, and parts the clone from its template.
exclusive
if ! grep -q '"errors": \[\]' /run/cloud-init/result.json; then
  grep -hE 'WARNING|ERROR' /var/log/cloud-init.log | tail -n 6 | cut -c1-300 >&2 || true
  tail -n 8 /var/log/cloud-init-output.log | cut -c1-300 >&2 || true
  die "cloud-init reported errors. Mend cloudInit or the template, and run up again, which makes this node anew."
fi

if [[ -z $(marked machine-id) ]]; then
  id=$(tr -d - </proc/sys/kernel/random/uuid)
  if mountpoint -q /etc/machine-id; then umount /etc/machine-id; fi
  echo "$id" >/etc/machine-id
  [[ ! -f /var/lib/dbus/machine-id ]] || ln -sf /etc/machine-id /var/lib/dbus/machine-id
  systemctl restart systemd-journald
  mark machine-id "$id"
fi
