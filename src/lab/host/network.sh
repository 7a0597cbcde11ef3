#!/bin/bash
# network.sh BRIDGE=GATEWAY...: runs in a new network namespace, gives it bridges with no uplink, and holds it.
set -euo pipefail

ip link set lo up
serial=0
for network; do
  bridge=${network%=*}
  ip link add "$bridge" address "02:77:00:00:00:0$((++serial))" type bridge mcast_snooping 0
  ip address add "${network#*=}/24" dev "$bridge"
  ip link set "$bridge" up
done
# Forwarding with no route out answers "unreachable" at once, where a guest would otherwise wait.
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 0 >/proc/sys/net/bridge/bridge-nf-call-iptables
echo ready
exec sleep infinity
