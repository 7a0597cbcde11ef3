#!/bin/bash
# etcd.sh OUT [MIRROR]: unpacks Debian 13's etcd. Debian 12's has no /livez, so the kubelet would kill it.
set -euo pipefail
out=$1
shift
mmdebstrap --quiet --mode=root --variant=extract --include=etcd-server,etcd-client trixie "$out/root" "$@"
mv "$out"/root/usr/bin/etcd{,ctl,utl} "$out"
rm -rf --one-file-system "$out/root"
