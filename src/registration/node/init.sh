# shellcheck shell=bash
# Starts the cluster on its first master. In: FILES, RESTORED.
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

options=(--config /etc/drover/kubeadm.yaml --skip-token-print)
[[ -z $RESTORED ]] || options+=(--ignore-preflight-errors DirAvailable--var-lib-etcd)
quietly kubeadm init "${options[@]}" || die_with_kubelet_log "kubeadm init failed."
