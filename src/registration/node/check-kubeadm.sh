# shellcheck shell=bash
# Checks that the kubeadm of VERSION accepts a configuration. In: VERSION, KUBEADM_CONFIG; MANIFESTS to make
# the control plane's manifests from it too, in a scratch folder.
make_scratch
use_staged "$VERSION"
config=$SCRATCH/kubeadm.yaml
echo "$KUBEADM_CONFIG" >"$config"
refuse() { die "kubeadm $VERSION refuses the configuration. Check the kubeadm, kubeProxy and certSANs settings."; }

# Only this command of kubeadm's minds an unknown field. One that the node has run with does not hold up a repair.
objection() { quietly kubeadm config validate --config "$1" 2>&1 | grep -vE '^W[0-9]{4}|stack trace'; }
if ! quietly kubeadm config validate --config "$config" 2>/dev/null; then
  said=$(objection "$config" || true)
  if [[ $said != *"unknown field"* || $said != "$(objection /etc/drover/kubeadm.yaml || true)" ]]; then
    echo "$said" >&2
    refuse
  fi
fi

[[ $MANIFESTS ]] || exit 0
export KUBEADM_INIT_DRYRUN_DIR=$SCRATCH
quietly kubeadm init phase control-plane all --dry-run --config "$config" || refuse
quietly kubeadm init phase etcd local --dry-run --config "$config" || refuse
