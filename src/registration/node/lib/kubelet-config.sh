# shellcheck shell=bash

# render_kubelet_config FOLDER PATCHES: has kubeadm write FOLDER/config.yaml from its defaults and the patches,
# with no API. In: KUBEADM_CONFIG.
render_kubelet_config() {
  echo "${KUBEADM_CONFIG//\/etc\/drover\/patches/$2}" >"$1/kubeadm.yaml"
  KUBEADM_INIT_DRYRUN_DIR=$1 quietly kubeadm init phase kubelet-start --dry-run --config "$1/kubeadm.yaml" ||
    die "kubeadm can't make the kubelet's configuration. Check the kubelet settings."
}
