# shellcheck shell=bash
# Prints the id of each container that runs, and "flannel" if flannel has set this node up since its boot.
ctr -n k8s.io tasks ls | awk '$3 == "RUNNING" { print $1 }'
[[ ! -e /run/flannel/subnet.env ]] || echo flannel
