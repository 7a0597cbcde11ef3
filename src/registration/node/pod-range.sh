# shellcheck shell=bash
# Has flannel read the Nodes anew, and moves its network to this Node's pod range if it is in another. Prints the range
# that it left. In: RANGE; GATEWAY, its first address with its prefix length; WAIT_SECONDS, unless flannel itself is yet
# to be mended.
lease=/run/flannel/subnet.env
[[ -e $lease ]] || exit 0
other=$({
  sed -n 's/^FLANNEL_SUBNET=//p' $lease
  ip -o -4 address show | awk '$2 == "cni0" { print $4 }'
} | grep -vFx -m 1 "$GATEWAY") || true

exclusive
# Only at its start does flannel announce its own Node. And if it was cut off from the API while another Node was made
# anew, as it is in a restore, it keeps the route to that one's old range.
if [[ -z $other ]]; then
  for process in $(pidof flanneld); do kill -KILL "$process" 2>/dev/null || true; done
  exit 0
fi
rm $lease
ip link delete cni0 2>/dev/null || true
# The kubelet starts each pod again once its sandbox has ended.
for sandbox in $(ctr -n k8s.io containers ls -q 'labels."io.cri-containerd.kind"==sandbox,labels.tier!=control-plane'); do
  ctr -n k8s.io tasks kill --signal KILL "$sandbox" 2>/dev/null || true
done
[[ -z $WAIT_SECONDS ]] || within "$WAIT_SECONDS" test -e $lease || die_with_kubelet_log "flannel did not start again."
# The range may have been another node's, and flannel removes no route that it had made before its start.
ip route flush exact "$RANGE" scope global
echo "$other"
