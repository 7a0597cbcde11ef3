# shellcheck shell=bash
# Gives a node what it needs to reach software, and the time. In: FILES, NTP_SERVERS, BOOT_SECONDS.
exclusive
within "$BOOT_SECONDS" test -e /run/cloud-init/result.json ||
  die "cloud-init has not finished. Its log ends: $(tail -n 10 /var/log/cloud-init-output.log)"
install -d -m 700 /etc/drover
put_files "$FILES"

anchors=/usr/local/share/ca-certificates update=update-ca-certificates
has "$update" || anchors=/etc/pki/ca-trust/source/anchors update=update-ca-trust
if [[ -s /etc/drover/site-ca.crt || -e $anchors/drover.crt ]] && put "$anchors/drover.crt" </etc/drover/site-ca.crt; then
  quietly "$update"
fi

has curl || install_packages curl ca-certificates

# A container has no clock of its own to set.
systemd-detect-virt -q --container && exit 0
if ! has chronyd && ! systemctl cat systemd-timesyncd >/dev/null 2>&1; then install_packages chrony; fi
if has chronyd; then
  config=/etc/chrony.conf unit=chronyd
  [[ -e $config ]] || config=/etc/chrony/chrony.conf unit=chrony
  # AppArmor and SELinux let chronyd read only its own folders.
  ours=/etc/chrony/drover.conf
  servers=$(for server in $NTP_SERVERS; do echo "server $server iburst prefer"; done)
  if put $ours <<<"$servers"; then
    grep -qx "include $ours" "$config" || printf '\ninclude %s\n' $ours >>"$config"
    systemctl restart "$unit"
  fi
else
  unit=systemd-timesyncd
  if [[ $NTP_SERVERS ]]; then settings=$'[Time]\nNTP='$NTP_SERVERS; else settings=; fi
  if put /etc/systemd/timesyncd.conf.d/drover.conf <<<"$settings"; then systemctl restart "$unit"; fi
fi
systemctl enable -q --now "$unit"
