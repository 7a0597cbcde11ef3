# shellcheck shell=bash
# Restarts and watches the control plane's pods, which needs no API. In: NAME, the node's.
MANIFESTS=/etc/kubernetes/manifests
# Each needs the ones before it.
COMPONENTS=(etcd kube-apiserver kube-controller-manager kube-scheduler)
declare -A HEALTH=(
  [etcd]=http://127.0.0.1:2381/health
  ["kube-apiserver"]=https://127.0.0.1:6443/readyz
  ["kube-controller-manager"]=https://127.0.0.1:10257/healthz
  ["kube-scheduler"]=https://127.0.0.1:10259/healthz
)
declare -A TASKS SUMS LOGS

# The log of a component's latest container. The kubelet names it by the number of the pod's restarts.
log_of() {
  find /var/log/pods/kube-system_"$1"-* -name '*.log' -printf '%T@ %p\n' 2>/dev/null | sort -n | tail -n 1 | cut -d' ' -f2 || true
}

sum_of() { cksum "$MANIFESTS/$1.yaml" 2>/dev/null || true; }

note_manifests() {
  local name
  for name in "${COMPONENTS[@]}"; do SUMS[$name]=$(sum_of "$name"); done
}

# Remembers what runs now, so that the pods which follow can be told from it.
note_pods() {
  local name
  note_manifests
  for name in "${COMPONENTS[@]}"; do
    TASKS[$name]=$(task_of "$name")
    LOGS[$name]=$(log_of "$name")
  done
}

changed() { [[ $(sum_of "$1") != "${SUMS[$1]}" ]]; }

# stamp FILE: any change to a manifest makes the kubelet start a new pod, with no back-off.
stamp() {
  local draft=${1%/*}/.drover-stamped
  (umask 077 && sed -e '/^    drover-restart:/d' -e "s/^  labels:\$/&\n    drover-restart: \"$(date +%s%N)\"/" "$1" >"$draft")
  mv "$draft" "$1"
}

restart_pod() { changed "$1" || stamp "$MANIFESTS/$1.yaml"; }

listens() { [[ $(ss -Htln sport = ":$1") ]]; }

# Before the kubelet starts a new etcd, it tells this master's API server. With no etcd that leaves the call hanging for over half
# a minute, so the calls that come from this master are cut while its etcd is down.
cut_hanging_calls() {
  ! listens 2379 || return 0
  local address
  address=$(sed -n 's/^ *- --advertise-address=//p' "$MANIFESTS/kube-apiserver.yaml" | tail -n 1)
  [[ -z $address ]] || ss -K state established dst "$address:6443"
}

# For how long an API server that has stopped listening may go on with the calls that it has.
LAST_CALLS_SECONDS=5
LISTENED_AT=$SECONDS

# An API server that is told to stop waits for its watches, which never end, until it is killed half a minute later.
cut_last_watches() {
  if listens 6443; then
    LISTENED_AT=$SECONDS
  elif ((SECONDS - LISTENED_AT > LAST_CALLS_SECONDS)); then
    ss -K state established sport = :6443
  fi
}

# wake_successor COMPONENT PORT: once the old pod has gone, the kubelet lets ten seconds or more pass before it starts the new
# one. Any change to that pod's copy in the API makes it look at once.
# shellcheck disable=SC2153 # NAME is given
wake_successor() {
  changed "$1" && ! listens "$2" || return 0
  kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 2s --namespace kube-system \
    patch pod "$1-$NAME" --patch "{\"metadata\": {\"annotations\": {\"drover/woken\": \"$SECONDS\"}}}"
}

# hasten COMPONENT: called over and over while it restarts, this ends the waits in which nothing happens.
hasten() {
  case $1 in
    etcd) cut_hanging_calls ;;
    kube-apiserver) cut_last_watches ;;
    kube-controller-manager) wake_successor "$1" 10257 ;;
    kube-scheduler) wake_successor "$1" 10259 ;;
  esac || true
} >/dev/null 2>&1

is_back() {
  if changed "$1"; then
    local task
    task=$(task_of "$1")
    [[ $task && $task != "${TASKS[$1]}" ]] || return 1
  fi
  answers "${HEALTH[$1]}"
}

# How often a component's new pod has been restarted. It is 0 until there is one.
restarts_of() {
  local log
  log=$(log_of "$1")
  if [[ $log && ${log%/*} != "${LOGS[$1]%/*}" ]]; then basename "$log" .log; else echo 0; fi
}

# await_pod NAME DEADLINE: restarts count only from now, as a component ends while one that it needs is down.
await_pod() {
  local limit=$(($(restarts_of "$1") + 2)) verdict log
  LISTENED_AT=$SECONDS
  until is_back "$1"; do
    if (($(restarts_of "$1") >= limit)) && [[ -z $(task_of "$1") ]]; then
      verdict="$1 keeps crashing."
    elif ((SECONDS >= $2)); then
      verdict="$1 was not healthy within $WAIT_SECONDS s."
    else
      hasten "$1"
      sleep 0.3
      continue
    fi
    log=$(log_of "$1")
    if [[ -z $log ]] || { changed "$1" && [[ ${log%/*} == "${LOGS[$1]%/*}" ]]; }; then
      echo "$verdict The kubelet has not started it, and its last errors are:"
      last_errors
    else
      echo "$verdict Its log ends:"
      cut -d' ' -f4- "$log" | grep . | tail -n 8 | cut -c1-300 || true
    fi >&2
    return 1
  done
}

# In: WAIT_SECONDS, for each component.
await_pods() {
  local name
  for name in "${COMPONENTS[@]}"; do await_pod "$name" $((SECONDS + WAIT_SECONDS)) || return; done
}
