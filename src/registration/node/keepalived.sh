# shellcheck shell=bash
# Lets this master hold the endpoint. In: FILES; CHECK, the path of the script among them; MARK, to give a
# keepalived that has settings new ones. Without that it is only started.
config=/etc/keepalived/keepalived.conf
# A restart moves the endpoint, so a new check alone waits for keepalived's next start.
settings() { grep -v '^ *script "' || true; }
present=$(grep -s "" $config | settings || true)
wanted=$(awk -v path=$config '$1 == path { print $2 }' <<<"$FILES" | base64 -d | settings)

action=start
if [[ $present != *"vrrp_instance drover"* ]] || [[ $MARK && ($present != "$wanted" || $(marked endpoint) == changing) ]]; then
  # Nodes of older releases have no such mark, so its absence can't say that a restart is owed.
  mark endpoint changing
  action=restart
fi
if [[ $action == restart || $present == "$wanted" ]]; then
  put_files "$FILES"
  chmod 755 "$CHECK"
fi
systemctl is-enabled -q keepalived || systemctl enable -q --no-reload keepalived 2>/dev/null
systemctl "$action" keepalived || die "keepalived did not start: $(journalctl -q -u keepalived -o cat -n 8)"
if [[ $MARK ]]; then mark endpoint "$MARK"; elif [[ $action == restart ]]; then unmark endpoint; fi
