#!/bin/bash
# Kubernetes by hand on the lab's guests: what drover is measured against. Run it inside the lab, in an empty folder.
#   cluster.sh up           3 masters and 3 workers, until all are Ready
#   cluster.sh add FROM TO  the workers with these numbers, until they are Ready
set -euo pipefail
here=$(dirname "$0")
endpoint=10.77.0.10
export KUBECONFIG=$PWD/admin.conf

master() { echo "10.77.0.$((20 + $1))"; }
worker() { echo "10.77.0.$((40 + $1))"; }

on() {
  ssh -F /dev/null -i key -o UserKnownHostsFile=known_hosts -o StrictHostKeyChecking=accept-new -o BatchMode=yes \
    -o ConnectTimeout=1 -o LogLevel=ERROR "root@$1" "${@:2}"
}

all_done() { for job in $(jobs -p); do wait "$job"; done; }

# boot NAME ADDRESS: returns when it is ready for kubeadm.
boot() {
  node "$here/clone.mjs" "$1" "$2" "$(<key.pub)"
  until on "$2" true 2>/dev/null; do sleep 0.2; done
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
systemctl start containerd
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
kubernetesVersion: v1.34.3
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

await_ready() {
  until [[ $(kubectl get nodes --no-headers | grep -cw Ready) == "$1" ]]; do sleep 0.3; done
}

case $1 in
  up)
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
esac
