# shellcheck shell=bash
# Starts the cluster on its first master. In: FILES, RESTORED, ENDPOINT, ETCD_FOLDER.
# Uses: kubeadm
exclusive
put_files "$FILES"

# It lies with the PKI, so that it reaches other masters and backups.
encryption=/etc/kubernetes/pki/encryption.yaml
[[ -e $encryption ]] || (
  umask 077
  put $encryption <<YAML
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox: {keys: [{name: first, secret: "$(head -c 32 /dev/urandom | base64)"}]}
      - identity: {}
YAML
)

# keepalived takes the endpoint only seconds after the API is ready. Until then kubeadm reaches it by a local route.
if [[ $ENDPOINT ]]; then
  trap 'ip route delete local "$ENDPOINT" dev lo' EXIT
  ip route replace local "$ENDPOINT" dev lo
fi

options=(--config /etc/drover/kubeadm.yaml --skip-token-print)
# A restored cluster has kube-proxy and CoreDNS, and kubeadm would reset what was set in them by hand.
if [[ $RESTORED ]]; then options+=(--skip-phases addon); else refuse_other_data "$ETCD_FOLDER"; fi
run_kubeadm "$(folder_check "$ETCD_FOLDER")" init "${options[@]}" || die_with_kubelet_log "kubeadm init failed."
