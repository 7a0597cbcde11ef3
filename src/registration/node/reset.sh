# shellcheck shell=bash
# Clears what an earlier attempt or membership left, so that kubeadm starts clean.
exclusive
[[ -e /etc/kubernetes/kubelet.conf || -e /etc/kubernetes/pki/ca.crt || -e /var/lib/kubelet/config.yaml ]] || exit 0
unmark joined
systemctl stop keepalived 2>/dev/null || true
# Without its kubeconfigs, kubeadm leaves the cluster alone. drover sees to the etcd member itself.
rm -f /etc/kubernetes/*.conf
quietly kubeadm reset --force --skip-phases remove-etcd-member
find /var/lib/etcd -mindepth 1 -delete 2>/dev/null || true
rm -f /etc/cni/net.d/10-flannel.conflist /run/flannel/subnet.env
ip link delete cni0 2>/dev/null || true
