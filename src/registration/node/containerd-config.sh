# shellcheck shell=bash
# Prints containerd's configuration, if the node has one.
# Uses: containerd
[[ ! -e $CONTAINERD_TOML ]] || cat "$CONTAINERD_TOML"
