# shellcheck shell=bash
# Moves a worker's flannel network to its Node's pod range, if it is in another. Prints the range that it left.
# In: GATEWAY, the range's first address with its prefix length; WAIT_SECONDS.
lease=/run/flannel/subnet.env
[[ -e $lease ]] || exit 0
other=$({
  sed -n 's/^FLANNEL_SUBNET=//p' $lease
  ip -o -4 address show | awk '$2 == "cni0" { print $4 }'
} | grep -vFx -m 1 "$GATEWAY") || exit 0

exclusive
rm $lease
ip link delete cni0 2>/dev/null || true
# The kubelet starts each pod again, flannel's too, once its sandbox has ended.
for sandbox in $(ctr -n k8s.io containers ls -q 'labels."io.cri-containerd.kind"==sandbox'); do
  ctr -n k8s.io tasks kill --signal KILL "$sandbox" 2>/dev/null || true
done
within "$WAIT_SECONDS" test -e $lease || die_with_kubelet_log "flannel did not start again."
echo "$other"
