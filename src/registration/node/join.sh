# shellcheck shell=bash
# Joins the cluster. In: FILES, JOIN_CONFIG, DISCOVERY (holds the token), and for a master SHARED and ETCD_FOLDER.
# Uses: kubeadm
exclusive
put_files "$FILES"
[[ -z $SHARED ]] || base64 -d <<<"$SHARED" | tar -xz -C /etc/kubernetes
trap 'rm -rf /run/drover-join' EXIT
install -d -m 700 /run/drover-join
put /run/drover-join/discovery.conf <<<"$DISCOVERY" || true
put /run/drover-join/join.yaml <<<"$JOIN_CONFIG" || true
[[ -z $SHARED ]] || refuse_other_data "$ETCD_FOLDER"
run_kubeadm "${SHARED:+$(folder_check "$ETCD_FOLDER")}" join --config /run/drover-join/join.yaml ||
  die_with_kubelet_log "kubeadm join failed."
