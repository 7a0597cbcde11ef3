# shellcheck shell=bash
# Sets containerd's registry mirrors, which it reads at every pull. In: FILES, and MARK for when it is done.
# Uses: containerd
exclusive
unmark mirrors
put_mirrors "$FILES"
mark mirrors "$MARK"
