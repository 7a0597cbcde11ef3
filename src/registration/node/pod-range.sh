# shellcheck shell=bash
# Moves a node's flannel network to its Node's pod range, if it is in another. Prints the range that it left.
# In: GATEWAY, the range's first address with its prefix length; ANNOUNCED, if the Node has flannel's annotations, by
# which the other nodes route to it; WAIT_SECONDS, unless flannel itself is yet to be mended.
lease=/run/flannel/subnet.env
[[ -e $lease ]] || exit 0
other=$({
  sed -n 's/^FLANNEL_SUBNET=//p' $lease
  ip -o -4 address show | awk '$2 == "cni0" { print $4 }'
} | grep -vFx -m 1 "$GATEWAY") || true

# The kubelet starts each pod again once its sandbox has ended.
end_sandboxes() {
  local sandbox
  for sandbox in $(ctr -n k8s.io containers ls -q "labels.\"io.cri-containerd.kind\"==sandbox,$1"); do
    ctr -n k8s.io tasks kill --signal KILL "$sandbox" 2>/dev/null || true
  done
}

exclusive
if [[ -z $other ]]; then
  [[ $ANNOUNCED ]] || end_sandboxes 'labels."k8s-app"==flannel'
  exit 0
fi
rm $lease
ip link delete cni0 2>/dev/null || true
end_sandboxes 'labels.tier!=control-plane'
[[ -z $WAIT_SECONDS ]] || within "$WAIT_SECONDS" test -e $lease || die_with_kubelet_log "flannel did not start again."
echo "$other"
