# shellcheck shell=bash
# Restarts this master's control plane. In: FILES; RECONFIGURE and ETCD to write its manifests anew; RENEW for new
# certificates; WAIT_SECONDS, where 0 neither waits nor goes back; UNDO to end an unfinished trial instead.
# Uses: last-good static-pods
exclusive
config=(--config /etc/drover/kubeadm.yaml)
pki=/etc/kubernetes/pki

is_well() { answers "${HEALTH[etcd]}" && answers "${HEALTH["kube-apiserver"]}"; }

go_back() {
  local name manifest
  note_pods
  for name in "${COMPONENTS[@]}"; do
    manifest=$MANIFESTS/$name.yaml
    # The API server also reads files that are put back.
    if [[ $name == kube-apiserver ]] || ! cmp -s "$manifest" "$KEPT/files$manifest"; then stamp "$KEPT/files$manifest"; fi
  done
  put_back && await_pods
}

# A kubelet whose certificate has expired does not start, so it runs no API server to ask for a new one.
revive_kubelet() {
  local pem=/var/lib/kubelet/pki/kubelet-client-current.pem ca=$pki/ca certificate key
  openssl x509 -checkend 60 -noout -in $pem >/dev/null && return
  key=$(openssl pkey -in $pem)
  certificate=$(openssl x509 -x509toreq -in $pem -signkey $pem |
    openssl x509 -req -CA $ca.crt -CAkey $ca.key -set_serial "$(date +%s%N)" -days 365 -extfile <(echo extendedKeyUsage=clientAuth))
  printf '%s\n' "$certificate" "$key" >$pem
  systemctl restart kubelet
}

# The file may name the version before an upgrade, and kubeadm refuses one that is two minors behind it.
renew() (
  make_scratch
  kubeadm_config_at "$(kubeadm version -o short | cut -c2-)" >"$SCRATCH/kubeadm.yaml"
  quietly kubeadm certs renew all --config "$SCRATCH/kubeadm.yaml" || die "kubeadm did not renew the certificates."
)

reconfigure() {
  # kubeadm keeps a certificate that is there, whatever its names.
  local serving=$pki/apiserver part
  for part in crt key; do [[ ! -e $serving.$part ]] || mv $serving.$part $serving.$part.old; done
  if ! quietly kubeadm init phase certs apiserver "${config[@]}"; then
    for part in crt key; do mv $serving.$part.old $serving.$part; done
    die "kubeadm refused the configuration. Check the kubeadm and certSANs settings."
  fi
  rm -f $serving.{crt,key}.old
  quietly kubeadm init phase control-plane all "${config[@]}"
  restart_pod kube-apiserver
}

change() {
  local name
  note_pods
  put_files "$FILES"
  if [[ $RENEW ]]; then
    renew
    revive_kubelet
  fi
  [[ -z $RECONFIGURE ]] || reconfigure
  [[ -z $ETCD ]] || quietly kubeadm init phase etcd local "${config[@]}"
  if [[ $RENEW ]]; then
    for name in "${COMPONENTS[@]}"; do restart_pod "$name"; done
  fi
  ((WAIT_SECONDS == 0)) || await_pods
}

[[ -z ${UNDO:-} ]] || undo_and_exit control-plane
if ((WAIT_SECONDS == 0)); then
  change
  exit 0
fi
run_trial control-plane "${RECONFIGURE:+control-plane} ${ETCD:+etcd} ${RENEW:+renew}" \
  /etc/drover/kubeadm.yaml /etc/kubernetes/drover/* /etc/kubernetes/{admin,super-admin,controller-manager,scheduler}.conf \
  $pki/{apiserver{,-kubelet-client,-etcd-client},front-proxy-client,etcd/{server,peer,healthcheck-client}}.{crt,key} \
  "$MANIFESTS"/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler}.yaml
