# shellcheck shell=bash
# Clears what an earlier attempt or membership left, so that kubeadm starts clean. In: ETCD_FOLDER.
exclusive
[[ -e /etc/kubernetes/kubelet.conf || -e /etc/kubernetes/pki/ca.crt || -e /var/lib/kubelet/config.yaml ]] || exit 0
unmark joined
unmark data
unmark version-before
rm -rf "$LAST_GOOD"/{control-plane,kubelet}
systemctl stop keepalived 2>/dev/null || true
if grep -qs 'vrrp_instance drover' /etc/keepalived/keepalived.conf; then rm /etc/keepalived/keepalived.conf; fi
# Without its kubeconfigs, kubeadm leaves the cluster alone. drover sees to the etcd member itself.
rm -f /etc/kubernetes/*.conf
quietly kubeadm reset --force --skip-phases remove-etcd-member
rm -rf "${ETCD_FOLDER:?}/member"
rm -f /etc/cni/net.d/10-flannel.conflist /run/flannel/subnet.env
ip link delete cni0 2>/dev/null || true
