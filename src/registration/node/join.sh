# shellcheck shell=bash
# Joins the cluster. In: FILES, JOIN_CONFIG, DISCOVERY (holds the token), and for a master SHARED and ETCD_FOLDER.
exclusive
put_files "$FILES"
[[ -z $SHARED ]] || base64 -d <<<"$SHARED" | tar -xz -C /etc/kubernetes
trap 'rm -rf /run/drover-join' EXIT
install -d -m 700 /run/drover-join
put /run/drover-join/discovery.conf <<<"$DISCOVERY" || true
put /run/drover-join/join.yaml <<<"$JOIN_CONFIG" || true
options=(--config /run/drover-join/join.yaml)
if [[ $SHARED ]]; then
  refuse_other_data "$ETCD_FOLDER"
  options+=(--ignore-preflight-errors "$(folder_check "$ETCD_FOLDER")")
fi
quietly kubeadm join "${options[@]}" || die_with_kubelet_log "kubeadm join failed."
