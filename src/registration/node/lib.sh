# shellcheck shell=bash
# Precedes every script, as do the files of lib/ that the script names after "Uses:". Results go to stdout,
# everything else to stderr.
set -euo pipefail
export LC_ALL=C
umask 022
APPLIED=/etc/drover/applied
# A folder for each version of the programs that has been downloaded or replaced.
STAGED=/var/lib/drover/binaries
# A folder for each service whose new settings are on trial: see lib/last-good.sh.
# shellcheck disable=SC2034 # the scripts that follow use it
LAST_GOOD=/var/lib/drover/last-good
PROXY_FILE=/etc/drover/proxy.env

die() {
  echo "$*" >&2
  exit 1
}

last_errors() {
  journalctl -q -u kubelet -u containerd -o cat -n 400 --no-pager |
    grep -E '^[EF][0-9]{4}|level=(error|fatal)|^Error' | tail -n 8 | cut -c1-300 || true
}

die_with_kubelet_log() {
  echo "The kubelet's last errors:" >&2
  last_errors >&2
  die "$@"
}

# A run that was cut off may still be at work here. Wait for it rather than race it.
exclusive() {
  exec 9>/run/drover.lock
  flock 9
}

# quietly COMMAND...: shows the end of its output only if it fails. Sets SAID to all of it.
quietly() {
  SAID=$("$@" 2>&1) && return
  # Go's stack traces are left out. kubeadm indents the checks that failed just as it does those.
  sed -E 's/^\s+(\[ERROR )/\1/' <<<"$SAID" |
    grep -vE '^\s|^$|^(k8s\.io|github\.com)/|^(main|runtime)\.' | tail -n 12 | cut -c1-400 >&2 || true
  return 1
}

# within SECONDS COMMAND...: repeats it until it succeeds.
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.3
  done
}

# Only root may read drover's own files and containerd's, since a URL, a flag or a registry's login there may hold a password.
is_private() { [[ $1 == /etc/drover/* || $1 == /etc/kubernetes/drover/* || $1 == */hosts.toml || $1 == /etc/containerd/config.* ]]; }

# put PATH: writes stdin there atomically. Returns 1 if the file held that already.
put() {
  [[ -d ${1%/*} ]] || mkdir -p "${1%/*}" || die "Can't write $1."
  (
    ! is_private "$1" || umask 077
    cat >"$1.drover-new"
  ) || die "Can't write $1."
  if [[ -e $1 ]] && cmp -s "$1.drover-new" "$1"; then
    rm "$1.drover-new"
    ! is_private "$1" || chmod 600 "$1"
    return 1
  fi
  mv "$1.drover-new" "$1"
}

# put_files LIST [ROOT]: each line is a path and its content in base64. Sets CHANGED to the paths that changed.
put_files() {
  local path content
  CHANGED=
  while read -r path content; do
    [[ $path ]] || continue
    if base64 -d <<<"$content" | put "${2:-}$path"; then CHANGED+=" $path"; fi
  done <<<"$1"
}

# What has been applied is marked only afterwards, and unmarked before it is changed.
mark() { put "$APPLIED/$1" <<<"$2" || true; }
unmark() { rm -f "$APPLIED/$1"; }
marked() { cat "$APPLIED/$1" 2>/dev/null || true; }

# Sets SCRATCH to a private folder that goes when this shell ends.
make_scratch() {
  SCRATCH=$(mktemp -d /run/drover.XXXXXX)
  trap 'rm -rf "$SCRATCH"' EXIT
}

# copy_under ROOT PATH: copies a file or folder, if it exists, to the same path under ROOT.
copy_under() {
  [[ -e $2 ]] || return 0
  mkdir -p "$1${2%/*}"
  cp -rpL "$2" "$1$2"
}

# use_staged VERSION: this script runs that version's programs, also where they are not yet in place.
use_staged() { PATH=$STAGED/$1:$PATH; }

# kubeadm_config_at VERSION: the configuration that this master was last given, with that version.
kubeadm_config_at() { sed -E "s/^(  \"kubernetesVersion\": \")[^\"]*/\1v$1/" /etc/drover/kubeadm.yaml; }

has() { command -v "$1" >/dev/null; }

answers() { curl -fsk --noproxy '*' -m 3 -o /dev/null "$1"; }

# The uid of the kube-system namespace in this master's API server. Even an empty cluster shows it to the controller manager.
served_data() (
  login=$(mktemp -p /run)
  trap 'rm -f "$login"' EXIT
  awk '$1 ~ /^client-(certificate|key)-data:$/ { print $2 }' /etc/kubernetes/controller-manager.conf | base64 -d >"$login"
  curl -fsk --noproxy '*' -m 3 --cert "$login" https://127.0.0.1:6443/api/v1/namespaces/kube-system |
    sed -nE 's/.*"uid": *"([^"]+)".*/\1/p'
)

# folder_check FOLDER: the name of kubeadm's check that etcd's folder is empty. A disk of its own has lost+found there.
folder_check() { echo "DirAvailable-${1//\//-}"; }

refuse_other_data() { [[ ! -e $1/member ]] || die "$1 holds another etcd's data. Move it away, and run up again."; }

# with_proxy COMMAND...: the stack file's proxy, or else the template's. kubeadm must see neither, or it writes it into
# the control plane's pods.
with_proxy() (
  set -a
  if [[ -s $PROXY_FILE ]]; then
    # shellcheck source=/dev/null
    . "$PROXY_FILE"
  else
    while read -r setting; do export "${setting?}"; done \
      < <(sed -nE "s/^\s*(export\s+)?([a-z]+_proxy)=[\"']?([^\"']*).*/\2=\3/Ip" /etc/environment 2>/dev/null)
  fi
  "$@"
)

# install_packages PACKAGE...: one whose name differs is given as APT/DNF/TDNF. A template may hold every package that it
# has, and a new one may need a later version of some.
install_packages() {
  local names
  if has apt-get; then
    names=("${@%%/*}")
    within 120 quietly with_proxy apt-get -q update &&
      quietly with_proxy env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qy -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Options::=--force-confold --no-install-recommends --ignore-hold --allow-change-held-packages install "${names[@]}"
  elif has tdnf; then
    names=("${@##*/}")
    quietly with_proxy tdnf -qy --disableexcludes install "${names[@]}"
  else
    names=("${@#*/}")
    names=("${names[@]%/*}")
    quietly with_proxy dnf -qy --disableexcludes=main install "${names[@]}"
  fi || die "Can't install ${names[*]}. Put them in the template, or give the node a package source (proxy, cloudInit)." \
    "$([[ ${names[*]} != *keepalived* ]] || echo "With externalEndpoint, masters need no keepalived.")"
}

# The id of a static pod's running container.
task_of() {
  local filter="labels.\"io.kubernetes.container.name\"==$1,labels.\"io.kubernetes.pod.namespace\"==kube-system"
  ctr -n k8s.io tasks ls | awk '$3 == "RUNNING" { print $1 }' |
    grep -Fxf <(ctr -n k8s.io containers ls -q "$filter") | head -n 1 || true
}

# in_image IMAGE FOLDER COMMAND...: runs a tool of that image, with FOLDER and the PKI mounted.
in_image() {
  local image=$1 folder=$2 pki=/etc/kubernetes/pki
  shift 2
  ctr -n k8s.io run --rm --net-host --mount "type=bind,src=$folder,dst=$folder,options=rbind:rw" \
    --mount "type=bind,src=$pki,dst=$pki,options=rbind:ro" "$image" "drover-$$-$RANDOM" "$@"
}
