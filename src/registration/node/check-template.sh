# shellcheck shell=bash
# Prints a sentence for each thing in a fresh clone that would hurt a node later. In: ADDRESS.
if [[ ! -e /sys/fs/cgroup/cgroup.controllers ]]; then
  echo "It has cgroup v1, which Kubernetes refuses from 1.35."
fi
others=$(ip -o -4 address show scope global to 0.0.0.0/0 | awk -v own="$ADDRESS/" '
  { addresses[$2] = addresses[$2] " " $4 } index($4, own) == 1 { card = $2 } END { print addresses[card] }' | wc -w)
((others == 1)) || echo "Its card has further addresses. Take the card out of the template's own network configuration."
grep -qs '^nameserver' /etc/resolv.conf || echo "It has no resolver, so CoreDNS would not start. Set network.dnsServers."
if ! systemd-detect-virt -q --container && ! within 30 sh -c 'timedatectl show | grep -qx NTPSynchronized=yes'; then
  echo "It has reached no time server. Set ntpServers."
fi
