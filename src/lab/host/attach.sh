#!/bin/bash
# The start of a guest's process 1: plugs it into the bridge and the lab's cgroups.
set -euo pipefail

# /proc is still the host's, so this is the id by which the host knows us.
read -ra stat </proc/self/stat
echo "${stat[0]} ${stat[21]}" >"$GUEST/init.pid"

ip link add "$CARD" address "$MAC" type veth peer name "$PORT" netns "$NETWORK"
nsenter --net="$NETWORK" ip link set "$PORT" master "$BRIDGE" up

while read -r _ controllers folder; do
  mkdir "$folder/$NAME"
  if [[ ,$controllers, == *,cpuset,* ]]; then
    cat "$folder/cpuset.cpus" >"$folder/$NAME/cpuset.cpus"
    cat "$folder/cpuset.mems" >"$folder/$NAME/cpuset.mems"
  fi
  echo $$ >"$folder/$NAME/cgroup.procs"
done <"$LAB/cgroups"

exec unshare --cgroup bash "$(dirname "$0")/boot.sh"
