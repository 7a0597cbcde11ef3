# shellcheck shell=bash
# Checks that containerd can read the configuration that it would get.
# Uses: containerd
make_scratch
# Imports that are relative to the real file would be missed from here.
wanted_config | sed -E '/^\s*imports\s*=.*\]/d' >"$SCRATCH/config.toml"
containerd --config "$SCRATCH/config.toml" config dump >/dev/null ||
  die "containerd refuses its configuration. Check imageRepository, and $CONTAINERD_TOML on the node."
