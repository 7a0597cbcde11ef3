# shellcheck shell=bash
# Opens a template's firewall to the cluster's traffic. In: FIREWALLD_FILES; UFW_RULES, a command's arguments a line.
exclusive
if [[ -d /etc/firewalld ]]; then
  put_files "$FIREWALLD_FILES"
  if [[ $CHANGED || -z $(marked firewall) ]] && systemctl is-active -q firewalld; then
    unmark firewall
    quietly firewall-cmd --reload || die "firewalld does not take drover's policies, which need its version 0.9 or later."
    mark firewall yes
  fi
fi
if grep -qs '^ENABLED=yes' /etc/ufw/ufw.conf; then
  while read -ra rule; do
    quietly ufw "${rule[@]}" || die "ufw refuses the rule \"${rule[*]}\"."
  done <<<"$UFW_RULES"
fi
