# shellcheck shell=bash
# Runs kubeadm's preflight checks on a VM that is set up and has joined nothing. They also pull its images. In: KUBEADM_CONFIG.
# Uses: kubeadm
make_scratch
echo "$KUBEADM_CONFIG" >"$SCRATCH/kubeadm.yaml"
run_kubeadm "" init phase preflight --config "$SCRATCH/kubeadm.yaml" ||
  die "kubeadm would refuse such a node. Mend what it names, or list the check in ignorePreflightErrors."
