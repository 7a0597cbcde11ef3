# shellcheck shell=bash
# Runs kubeadm's upgrade. In: VERSION; FIRST on the master that goes first.
# Uses: kubeadm static-pods

# kubeadm still replaces and judges each pod. This only ends waits in which nothing happens.
shorten_waits() {
  local name
  set +e
  note_manifests
  while sleep 0.5 && kill -0 $$; do
    for name in "${COMPONENTS[@]}"; do hasten "$name"; done
  done
}

# It starts before the lock is taken, which it must not hold, and ends with this script.
if [[ -e $MANIFESTS/etcd.yaml ]]; then shorten_waits >/dev/null 2>&1 & fi
exclusive
# kubeadm's trial Job may land on a dead worker, which is replaced only after the masters. drover has judged etcd and the API.
if [[ $FIRST ]]; then verb=(apply --yes "v$VERSION"); else verb=(node); fi
[[ -z $FIRST || $VERSION != *-* ]] || verb+=(--allow-experimental-upgrades)
run_kubeadm "${FIRST:+CreateJob}" upgrade "${verb[@]}" --patches /etc/drover/patches ||
  die_with_kubelet_log "kubeadm upgrade failed. Run up again to resume."
