# shellcheck shell=bash
# Joins the cluster. In: FILES, JOIN_CONFIG, DISCOVERY (holds the token), and for a master SHARED and ETCD_FOLDER.
# Uses: kubeadm

# A master's kubelet talks to its own API server, which it has yet to start. By then it pauses 10 s or more between its tries.
end_kubelet_pauses() {
  until answers https://127.0.0.1:6443/readyz; do
    sleep 0.5
    kill -0 $$
  done
  systemctl try-restart kubelet
}

# It starts before the lock is taken, which it must not hold, and ends with this script.
if [[ $SHARED ]]; then end_kubelet_pauses >/dev/null 2>&1 & fi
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
