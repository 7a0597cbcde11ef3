# shellcheck shell=bash
# Pulls the images that are missing, through the stack file's mirrors and proxy, which the node may not have yet.
# In: VERSION, KUBEADM_CONFIG, MIRROR_FILES; NAMES, which of kubeadm's images; SANDBOX, containerd's own image;
# UPGRADE on a master that is to be upgraded.
# Uses: containerd site
# With containerd down nothing can be pulled, and this run may be its repair.
timeout 20 ctr version >/dev/null 2>&1 || exit 0
make_scratch
use_staged "$VERSION"
borrow_site "$SCRATCH"
copy_under "$SCRATCH" "$MIRRORS"
put_mirrors "$MIRROR_FILES" "$SCRATCH"
adopt_mirrors "$SCRATCH"
options=(--hosts-dir "$SCRATCH$MIRRORS")
# From containerd 2 on, ctr leaves a pull to the daemon, which has the former proxy.
[[ $(ctr images pull --help) != *--local* ]] || options+=(--local)

# A name with no registry is Docker Hub's, which ctr does not assume.
full_name() { if [[ ${1%%/*} == *[.:]* || $1 == localhost/* ]]; then echo "$1"; else echo "docker.io/$1"; fi; }

# obtain IMAGE CONFIG REMEDY
obtain() {
  local image said
  image=$(full_name "$1")
  [[ -z $(ctr -n k8s.io images ls -q "name==\"$image\"") ]] || return 0
  said=$(with_proxy ctr -n k8s.io images pull "${options[@]}" "$image" 2>&1 >/dev/null) && return
  # ctr knows nothing of the logins and mirrors that a template may have in containerd's configuration. kubeadm pulls with them.
  if grep -qsE '^\s*\[.*\.registry\.(mirrors|configs)\.' "$CONTAINERD_TOML"; then
    kubeadm config images pull --config "$2" >/dev/null 2>&1 && return
  fi
  tail -n 1 <<<"$said" | cut -c1-400 >&2
  die "Can't pull $image. $3"
}

# obtain_listed CONFIG REMEDY
obtain_listed() {
  local images image
  images=$(kubeadm config images list --config "$1" 2>"$SCRATCH/said") ||
    die "kubeadm $VERSION can't list its images: $(grep -v 'stack trace' "$SCRATCH/said" | tail -n 3)"
  for image in $images; do
    [[ " $NAMES " != *" $(basename "${image%:*}") "* ]] || obtain "$image" "$@"
  done
}

config=$SCRATCH/kubeadm.yaml
echo "$KUBEADM_CONFIG" >"$config"
remedy="Check kubernetesVersion, imageRepository, registryMirrors and proxy."
obtain_listed "$config" "$remedy"
[[ -z $SANDBOX ]] || obtain "$SANDBOX" "$config" "$remedy"
if [[ $UPGRADE ]]; then
  kubeadm_config_at "$VERSION" >"$SCRATCH/present.yaml"
  obtain_listed "$SCRATCH/present.yaml" \
    "An upgrade takes its images from where the cluster takes them now. Change that first, in a run of its own."
fi
