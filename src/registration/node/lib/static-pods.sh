# shellcheck shell=bash
# Restarts and watches the control plane's pods, with no API.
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
  until is_back "$1"; do
    if (($(restarts_of "$1") >= limit)) && [[ -z $(task_of "$1") ]]; then
      verdict="$1 keeps crashing."
    elif ((SECONDS >= $2)); then
      verdict="$1 was not healthy within $WAIT_SECONDS s."
    else
      [[ $1 != etcd ]] || cut_hanging_calls || true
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
