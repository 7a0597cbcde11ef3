#!/bin/bash
# Kubernetes by hand on the lab's guests: what drover is measured against. Run it inside the lab, in an empty folder.
#   cluster.sh up VERSION       3 masters and 3 workers, until all are Ready
#   cluster.sh add FROM TO      the workers with these numbers, until they are Ready
#   cluster.sh upgrade VERSION  the six nodes of `up`, each drained in its turn
# CONTAINERD_URL, RUNC_URL and PLUGINS_URL name the runtime that drover would install.
set -euo pipefail
here=$(dirname "$0")
endpoint=10.77.0.10
template_version=1.34.3
export KUBECONFIG=$PWD/admin.conf

master() { echo "10.77.0.$((20 + $1))"; }
worker() { echo "10.77.0.$((40 + $1))"; }

on() {
  ssh -F /dev/null -i key -o UserKnownHostsFile=known_hosts -o StrictHostKeyChecking=accept-new -o BatchMode=yes \
    -o ConnectTimeout=1 -o LogLevel=ERROR "root@$1" "${@:2}"
}

all_done() { for job in $(jobs -p); do wait "$job"; done; }

# fetch ADDRESS VERSION: downloads the programs, and leaves each beside the one in use.
fetch() {
  on "$1" "for name in kubeadm kubelet; do
    curl -fsS -o /usr/bin/\$name.new http://10.77.0.1:8080/release/v$2/bin/linux/amd64/\$name && chmod +x /usr/bin/\$name.new
  done"
}

swap_in() { on "$1" mv "/usr/bin/$2.new" "/usr/bin/$2"; }

# boot NAME ADDRESS: returns when it is ready for kubeadm.
boot() {
  node "$here/clone.mjs" "$1" "$2" "$(<key.pub)"
  until on "$2" true 2>/dev/null; do sleep 0.2; done
  if [[ $(<version) != "$template_version" ]]; then
    fetch "$2" "$(<version)"
    for name in kubeadm kubelet; do swap_in "$2" $name; done
  fi
  on "$2" "curl -fsS $CONTAINERD_URL | tar -xz -C /usr && curl -fsS -o /usr/sbin/runc $RUNC_URL &&
    mkdir -p /opt/cni/bin && curl -fsS $PLUGINS_URL | tar -xz -C /opt/cni/bin"
  on "$2" bash -e <<'SH'
sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
cat >/etc/systemd/system/kubelet.service <<'UNIT'
[Unit]
ConditionPathExists=/var/lib/kubelet/config.yaml
[Service]
Restart=always
RestartSec=1
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
UNIT
systemctl daemon-reload
systemctl restart containerd
SH
}

# hold_endpoint ADDRESS STATE PRIORITY
hold_endpoint() {
  on "$1" "cat >/etc/keepalived/keepalived.conf && systemctl restart keepalived" <<CONF
vrrp_script api {
  script "/usr/bin/curl -fsk -m 5 -o /dev/null https://127.0.0.1:6443/readyz"
  user root
  interval 1
  timeout 6
  fall 3
  weight -20
}
vrrp_instance api {
  state $2
  interface $(on "$1" ip -o -4 address show to "$1" | awk '{ print $2 }')
  virtual_router_id 51
  priority $3
  advert_int 1
  virtual_ipaddress {
    $endpoint
  }
  track_script {
    api
  }
}
CONF
}

first_master() {
  local address
  address=$(master 1)
  boot hand-m1 "$address"
  hold_endpoint "$address" MASTER 101
  on "$address" "cat >kubeadm.yaml && kubeadm init --config kubeadm.yaml --upload-certs" <<YAML >/dev/null
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $address}
bootstrapTokens: [{token: $(<token)}]
certificateKey: "$(<certificate-key)"
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v$(<version)
controlPlaneEndpoint: $endpoint:6443
networking: {podSubnet: 10.244.0.0/16}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
YAML
  on "$address" cat /etc/kubernetes/admin.conf >"$KUBECONFIG"
}

# join ADDRESS FLAG...: by file, which does not wait for the controller manager to sign the token.
join() {
  on "$1" "cat >discovery.conf && kubeadm join --discovery-file discovery.conf ${*:2}" <discovery.conf >/dev/null
}

other_masters() {
  for n in 2 3; do
    join "$(master $n)" --control-plane --certificate-key "$(<certificate-key)" \
      --apiserver-advertise-address "$(master $n)"
    hold_endpoint "$(master $n)" BACKUP 100
  done
}

# A pod that came before flannel is up on its node would wait out a back-off.
await_ready() {
  local reasons='{range .items[*]}{.status.conditions[*].reason}{"\n"}{end}'
  until [[ $(kubectl get nodes -o "jsonpath=$reasons" | grep FlannelIsUp | grep -cw KubeletReady) == "$1" ]]; do sleep 0.3; done
}

# upgrade NAME ADDRESS ARGUMENT...: those of kubeadm upgrade.
upgrade() {
  kubectl drain "$1" --ignore-daemonsets --delete-emptydir-data >/dev/null
  on "$2" "curl -fsS $CONTAINERD_URL | tar -xz -C /usr && systemctl restart containerd"
  swap_in "$2" kubeadm
  # An API server that has just restarted may refuse kubeadm's first call.
  on "$2" "kubeadm upgrade ${*:3} || { sleep 3 && kubeadm upgrade ${*:3}; }" >/dev/null
  swap_in "$2" kubelet
  on "$2" systemctl restart kubelet
  until kubectl get node "$1" --no-headers | grep -q " Ready,SchedulingDisabled .* v$(<version)"; do sleep 0.3; done
  [[ $1 != hand-m* ]] || until curl -fsk -m 3 -o /dev/null --noproxy '*' "https://$2:6443/readyz"; do sleep 0.3; done
  kubectl uncordon "$1" >/dev/null
}

case $1 in
  up)
    echo "$2" >version
    ssh-keygen -q -t ed25519 -N '' -f key
    echo "$(openssl rand -hex 3).$(openssl rand -hex 8)" >token
    openssl rand -hex 32 >certificate-key
    first_master &
    for n in 2 3; do boot hand-m$n "$(master $n)" & done
    for n in 1 2 3; do boot hand-w$n "$(worker $n)" & done
    all_done
    sed -e '/client-key-data/d' -e "s/client-certificate-data.*/token: $(<token)/" "$KUBECONFIG" >discovery.conf
    kubectl create --validate=false -f "$here/flannel.yaml" >/dev/null &
    other_masters &
    for n in 1 2 3; do join "$(worker $n)" & done
    all_done
    await_ready 6
    ;;
  add)
    for n in $(seq "$2" "$3"); do
      {
        boot "hand-w$n" "$(worker "$n")"
        join "$(worker "$n")"
      } &
    done
    all_done
    await_ready $((3 + $3))
    ;;
  upgrade)
    echo "$2" >version
    for n in 1 2 3; do
      fetch "$(master $n)" "$2" &
      fetch "$(worker $n)" "$2" &
    done
    all_done
    # drover leaves out the same check.
    upgrade hand-m1 "$(master 1)" apply --yes "v$2" --ignore-preflight-errors CreateJob
    for n in 2 3; do upgrade hand-m$n "$(master $n)" node; done
    for n in 1 2 3; do upgrade hand-w$n "$(worker $n)" node; done
    ;;
esac
