#!/bin/bash
# import-images.sh DEBIAN_ROOT OCI_LAYOUT CONTAINERD_ROOT: unpacks the images once, for all guests to share.
# It runs as process 1 of its own mount, network and process namespaces.
set -euo pipefail
bin=$1/usr/bin

mount -t tmpfs tmpfs /run
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]\n' >/run/config.toml
"$bin/containerd" --config /run/config.toml --root "$3" --log-level error &
daemon=$!
until [ -S /run/containerd/containerd.sock ]; do
  kill -0 $daemon
  sleep 0.1
done
tar -C "$2" -c . | "$bin/ctr" --namespace k8s.io images import -
kill $daemon
wait $daemon
