# shellcheck shell=bash
# Runs kubeadm's upgrade. In: NAME, the node's; VERSION; FIRST on the master that goes first.
# Uses: kubeadm static-pods

# For how long an API server that has stopped listening may go on with the calls that it has.
LAST_CALLS_SECONDS=5

# An API server that is told to stop waits for its watches, which never end, until it is killed half a minute later.
cut_last_watches() {
  if listens 6443; then
    listened_at=$SECONDS
  elif ((SECONDS - listened_at > LAST_CALLS_SECONDS)); then
    ss -K state established sport = :6443
  fi
}

# wake_successor COMPONENT PORT: once the old pod has gone, the kubelet lets ten seconds or more pass before it starts the new
# one. Any change to that pod's copy in the API makes it look at once.
wake_successor() {
  changed "$1" && ! listens "$2" || return 0
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 2s --namespace kube-system \
    patch pod "$1-$NAME" --patch "{\"metadata\": {\"annotations\": {\"drover/woken\": \"$SECONDS\"}}}"
}

# kubeadm still replaces and judges each pod. This only ends waits in which nothing happens.
shorten_waits() {
  local listened_at=$SECONDS
  set +e
  note_manifests
  while sleep 0.5 && kill -0 $$; do
    cut_hanging_calls
    cut_last_watches
    wake_successor kube-controller-manager 10257
    wake_successor kube-scheduler 10259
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
