# shellcheck shell=bash
# Sets the node's time servers. In: NTP_SERVERS, and MARK for when it is done.
exclusive
[[ $(marked time) != "$MARK" ]] || exit 0
unmark time
# A container has no clock of its own to set.
if ! systemd-detect-virt -q --container; then
  if ! has chronyd && ! systemctl cat systemd-timesyncd >/dev/null 2>&1; then install_packages chrony; fi
  if has chronyd; then
    config=/etc/chrony.conf unit=chronyd
    [[ -e $config ]] || config=/etc/chrony/chrony.conf unit=chrony
    # AppArmor and SELinux let chronyd read only its own folders.
    ours=/etc/chrony/drover.conf
    {
      for server in $NTP_SERVERS; do echo "server $server iburst prefer"; done
      # Beside sources that are authenticated, as on Ubuntu from 25.10, chrony would never follow plain ones.
      if [[ $NTP_SERVERS ]] && grep -rqsE '^\s*(server|pool)\s.*\bnts\b' "$config" /etc/chrony; then echo "authselectmode ignore"; fi
    } | put $ours || true
    grep -qx "include $ours" "$config" || printf '\ninclude %s\n' $ours >>"$config"
  else
    unit=systemd-timesyncd
    if [[ $NTP_SERVERS ]]; then settings=$'[Time]\nNTP='$NTP_SERVERS; else settings=; fi
    put /etc/systemd/timesyncd.conf.d/drover.conf <<<"$settings" || true
  fi
  systemctl enable -q "$unit"
  systemctl restart "$unit"
fi
mark time "$MARK"
