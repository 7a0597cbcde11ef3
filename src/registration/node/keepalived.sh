# shellcheck shell=bash
# Lets this master hold the endpoint. In: FILES.
put_files "$FILES"
systemctl is-enabled -q keepalived || systemctl enable -q --no-reload keepalived 2>/dev/null
if [[ $CHANGED ]]; then action=restart; else action=start; fi
systemctl "$action" keepalived || die "keepalived did not start: $(journalctl -q -u keepalived -o cat -n 8)"
