#!/bin/bash
# clone-images.sh CONTAINERD_ROOT GUEST: shares the images by hard links, and copies what containerd rewrites.
set -euo pipefail
copy=$2/containerd

if [ "$(stat -c %d "$1")" = "$(stat -c %d "$2")" ]; then cp -al "$1" "$copy"; else cp -a "$1" "$copy"; fi
for database in "$1"/*/*.db; do
  cp --remove-destination "$database" "$copy/${database#"$1"/}"
done
