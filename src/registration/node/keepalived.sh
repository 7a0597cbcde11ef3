# shellcheck shell=bash
# Lets this master hold the endpoint. In: FILES; CHECK, the path of the script among them.
# A restart moves the endpoint, so a new check alone waits for keepalived's next start.
settings() { grep -sv '^ *script "' /etc/keepalived/keepalived.conf || true; }
before=$(settings)
put_files "$FILES"
chmod 755 "$CHECK"
systemctl is-enabled -q keepalived || systemctl enable -q --no-reload keepalived 2>/dev/null
if [[ $(settings) == "$before" ]]; then action=start; else action=restart; fi
systemctl "$action" keepalived || die "keepalived did not start: $(journalctl -q -u keepalived -o cat -n 8)"
