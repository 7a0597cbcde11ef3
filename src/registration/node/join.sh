# shellcheck shell=bash
# Joins the cluster. In: FILES, JOIN_CONFIG, DISCOVERY (holds the token), SHARED (masters only).
exclusive
put_files "$FILES"
[[ -z $SHARED ]] || base64 -d <<<"$SHARED" | tar -xz -C /etc/kubernetes
trap 'rm -rf /run/drover-join' EXIT
install -d -m 700 /run/drover-join
put /run/drover-join/discovery.conf <<<"$DISCOVERY" || true
put /run/drover-join/join.yaml <<<"$JOIN_CONFIG" || true
quietly kubeadm join --config /run/drover-join/join.yaml || die_with_kubelet_log "kubeadm join failed."
