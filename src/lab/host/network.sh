#!/bin/bash
# network.sh GATEWAY: runs in a new network namespace, gives it a bridge with no uplink, and holds it.
set -euo pipefail

ip link set lo up
ip link add br0 address 02:77:00:00:00:01 type bridge mcast_snooping 0
ip address add "$1/24" dev br0
ip link set br0 up
# Forwarding with no route out answers "unreachable" at once, where a guest would otherwise wait.
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 0 >/proc/sys/net/bridge/bridge-nf-call-iptables
echo ready
exec sleep infinity
