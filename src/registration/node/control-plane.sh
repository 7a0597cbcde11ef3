# shellcheck shell=bash
# Restarts this master's control plane. In: FILES; RECONFIGURE and ETCD to write its manifests anew;
# RENEW for new certificates; WAIT_SECONDS, where 0 does not wait.
exclusive
put_files "$FILES"
config=(--config /etc/drover/kubeadm.yaml)
manifests=/etc/kubernetes/manifests
components=(etcd kube-apiserver kube-controller-manager kube-scheduler)
declare -A tasks sums
for name in "${components[@]}"; do
  tasks[$name]=$(task_of "$name")
  sums[$name]=$(cksum <"$manifests/$name.yaml")
done

# Any change to a manifest makes the kubelet start a new pod, with no back-off.
restart() {
  sed -e '/^    drover-restart:/d' -e "s/^  labels:\$/&\n    drover-restart: \"$(date +%s%N)\"/" "$manifests/$1.yaml" >/etc/kubernetes/.manifest
  chmod 600 /etc/kubernetes/.manifest
  mv /etc/kubernetes/.manifest "$manifests/$1.yaml"
}
changed() { [[ $(cksum <"$manifests/$1.yaml") != "${sums[$1]}" ]]; }

# A kubelet whose certificate has expired does not start, so it runs no API server to ask for a new one.
revive_kubelet() {
  local pem=/var/lib/kubelet/pki/kubelet-client-current.pem ca=/etc/kubernetes/pki/ca certificate key
  openssl x509 -checkend 60 -noout -in $pem >/dev/null && return
  key=$(openssl pkey -in $pem)
  certificate=$(openssl x509 -x509toreq -in $pem -signkey $pem |
    openssl x509 -req -CA $ca.crt -CAkey $ca.key -set_serial "$(date +%s%N)" -days 365 -extfile <(echo extendedKeyUsage=clientAuth))
  printf '%s\n' "$certificate" "$key" >$pem
  systemctl restart kubelet
}

if [[ $RENEW ]]; then
  quietly kubeadm certs renew all "${config[@]}"
  revive_kubelet
fi
if [[ $RECONFIGURE ]]; then
  unmark control-plane
  # kubeadm keeps a certificate that is there, whatever its names.
  serving=/etc/kubernetes/pki/apiserver
  for part in crt key; do [[ ! -e $serving.$part ]] || mv $serving.$part $serving.$part.old; done
  if ! quietly kubeadm init phase certs apiserver "${config[@]}"; then
    for part in crt key; do mv $serving.$part.old $serving.$part; done
    die "kubeadm refused the configuration. Check the kubeadm and certSANs settings."
  fi
  rm -f $serving.{crt,key}.old
  quietly kubeadm init phase control-plane all "${config[@]}"
  changed kube-apiserver || restart kube-apiserver
fi
if [[ $ETCD ]]; then
  unmark etcd
  quietly kubeadm init phase etcd local "${config[@]}"
fi
if [[ $RENEW ]]; then
  for name in "${components[@]}"; do changed "$name" || restart "$name"; done
fi
((WAIT_SECONDS > 0)) || exit 0

declare -A health=(
  [etcd]=http://127.0.0.1:2381/health
  ["kube-apiserver"]=https://127.0.0.1:6443/readyz
  ["kube-controller-manager"]=https://127.0.0.1:10257/healthz
  ["kube-scheduler"]=https://127.0.0.1:10259/healthz
)
is_back() {
  if changed "$1"; then
    local task
    task=$(task_of "$1")
    [[ $task && $task != "${tasks[$1]}" ]] || return 1
  fi
  answers "${health[$1]}"
}
for name in "${components[@]}"; do
  within "$WAIT_SECONDS" is_back "$name" && continue
  log=$(find /var/log/pods/kube-system_"$name"-* -name '*.log' -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d' ' -f2)
  [[ -z $log ]] || tail -n 8 "$log" | cut -c1-300 >&2
  die "$name was not healthy within $WAIT_SECONDS s. Mend or undo the setting, and run up again."
done
