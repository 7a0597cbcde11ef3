#!/bin/bash
# remove-cgroups.sh LAB GUEST: removes a guest's cgroups, or all of the lab's if GUEST is empty.
set -euo pipefail

while read -r _ _ folder; do
  group=$folder/$2
  # The kernel lets go of a cgroup a moment after its last process has ended.
  for _ in {1..100}; do
    [ -d "$group" ] || continue 2
    find "$group" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.1
  done
  echo "The cgroup $group is still in use." >&2
  exit 1
done <"$1/cgroups"
