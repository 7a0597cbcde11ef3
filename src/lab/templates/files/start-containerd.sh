#!/bin/sh
# Starts containerd with the node's configuration, plus the one setting that a guest needs and a VM does not:
# without CAP_SYS_RESOURCE, no container may have a lower OOM score than containerd's own.
set -e
containerd config dump | sed 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/; /^imports/d' >/run/containerd.toml
exec containerd --config /run/containerd.toml
