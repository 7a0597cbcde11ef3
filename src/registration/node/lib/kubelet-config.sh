# shellcheck shell=bash

# render_kubelet_config FOLDER PATCHES: has kubeadm write FOLDER/config.yaml from its defaults and the patches,
# with no API. In: KUBEADM_CONFIG.
render_kubelet_config() {
  echo "${KUBEADM_CONFIG//\/etc\/drover\/patches/$2}" >"$1/kubeadm.yaml"
  KUBEADM_INIT_DRYRUN_DIR=$1 quietly kubeadm init phase kubelet-start --dry-run --config "$1/kubeadm.yaml" ||
    die "kubeadm can't make the kubelet's configuration. Check the kubelet settings."
  # KUBEADM_CONFIG hides the node's certificates from kubeadm, and the kubelet needs the real ones.
  sed -i 's|/etc/drover/no-certificates|/etc/kubernetes/pki|' "$1/config.yaml"
}
