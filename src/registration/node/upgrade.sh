# shellcheck shell=bash
# Runs kubeadm's upgrade. In: VERSION; FIRST on the master that goes first.
# Uses: kubeadm
exclusive
# kubeadm's trial Job may land on a dead worker, which is replaced only after the masters. drover has judged etcd and the API.
if [[ $FIRST ]]; then verb=(apply --yes "v$VERSION"); else verb=(node); fi
[[ -z $FIRST || $VERSION != *-* ]] || verb+=(--allow-experimental-upgrades)
run_kubeadm "${FIRST:+CreateJob}" upgrade "${verb[@]}" --patches /etc/drover/patches ||
  die_with_kubelet_log "kubeadm upgrade failed. Run up again to resume."
