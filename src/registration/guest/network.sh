# shellcheck shell=bash
# network.sh RESOLV_CONF ROUTES [MAC...]: does on a new VM what cloud-init leaves undone where there is no netplan. ROUTES
# are lines of "RANGE via ROUTER". The MACs are those of the cards that must take no default route and no resolver from DHCP.
resolvers=$1 routes=$2
shift 2
[[ ! -e /etc/netplan/50-cloud-init.yaml ]] || exit 0

for mac; do
  card=$(ip -o link show | awk -F': ' -v mac="$mac" 'index($0, mac) { print $2; exit }')
  if connection=$(nmcli -g GENERAL.CONNECTION device show "$card" 2>/dev/null) && [[ $connection ]]; then
    nmcli connection modify "$connection" ipv4.never-default yes ipv4.ignore-auto-dns yes
    nmcli device reapply "$card"
    continue
  fi
  [[ ! -e /etc/dhcpcd.conf ]] || printf '\ninterface %s\nnogateway\nnohook resolv.conf\n' "$card" >>/etc/dhcpcd.conf
  # shellcheck disable=SC2016 # dhclient's script expands it
  [[ ! -d /etc/dhcp/dhclient-enter-hooks.d ]] ||
    printf '[ "$interface" != %s ] || unset new_routers new_domain_name new_domain_search new_domain_name_servers\n' "$card" \
      >>/etc/dhcp/dhclient-enter-hooks.d/drover
  ip route flush exact 0.0.0.0/0 dev "$card"
done

# ifupdown hands resolvers to resolvconf, which Debian's installer leaves out.
if [[ $resolvers && -e /etc/network/interfaces.d/50-cloud-init && ! -L /etc/resolv.conf ]]; then
  printf %s "$resolvers" >/etc/resolv.conf
fi

# For ifupdown, cloud-init writes a route as a command that Debian no longer has. Each of these takes once its card is up.
if [[ $routes && -e /etc/network/interfaces.d/50-cloud-init ]]; then
  hook=/etc/network/if-up.d/drover-routes
  echo '#!/bin/sh' >$hook
  while read -r route; do echo "ip route replace $route 2>/dev/null || true"; done <<<"$routes" >>$hook
  chmod 755 $hook
  $hook
fi
