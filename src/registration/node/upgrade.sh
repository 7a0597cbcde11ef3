# shellcheck shell=bash
# Runs kubeadm's upgrade. In: VERSION; FIRST on the master that goes first.
exclusive
if [[ $FIRST ]]; then verb=(apply --yes "v$VERSION"); else verb=(node); fi
quietly kubeadm upgrade "${verb[@]}" --patches /etc/drover/patches || die_with_kubelet_log "kubeadm upgrade failed. Run up again to resume."
