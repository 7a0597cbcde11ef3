# shellcheck shell=bash
# Supplies a new node with what kubeadm needs and the template lacks. In: FILES, KEEPALIVED.
exclusive
if systemctl is-active -q firewalld; then
  die "firewalld is running, and would block Kubernetes and pod traffic. Disable it in the template or by cloudInit."
fi
missing=()
# need COMMAND APT_PACKAGE [DNF_PACKAGE]
need() {
  has "$1" && return
  if has apt-get; then missing+=("$2"); else missing+=("${3:-$2}"); fi
}
need containerd containerd
need runc runc
need iptables iptables iptables-nft
need conntrack conntrack conntrack-tools
need ip iproute2 iproute
need openssl openssl
need tar tar
[[ -z $KEEPALIVED ]] || need keepalived keepalived
[[ -x /opt/cni/bin/bridge ]] || missing+=(containernetworking-plugins)
((${#missing[@]} == 0)) || install_packages "${missing[@]}"

# SELinux would keep keepalived's check from calling the API server.
if [[ $KEEPALIVED ]] && has selinuxenabled && selinuxenabled && [[ $(getsebool keepalived_connect_any) == *off ]]; then
  setsebool -P keepalived_connect_any 1
fi

mkdir -p /opt/cni/bin /etc/cni/net.d /etc/kubernetes/manifests
# kubeadm leaves the kubelet's settings there readable by all, and one of them may be a secret.
mkdir -p /var/lib/kubelet
chmod o= /var/lib/kubelet
for plugin in /usr/lib/cni/* /usr/libexec/cni/*; do
  [[ ! -f $plugin || -e /opt/cni/bin/${plugin##*/} ]] || ln -s "$plugin" /opt/cni/bin/
done

put_files "$FILES"
[[ $CHANGED != */systemd/* ]] || systemctl daemon-reload

if grep -qE '^[^#].*\sswap\s' /etc/fstab 2>/dev/null; then
  swapoff -a
  sed -Ei '/^[^#].*\sswap\s/s/^/#/' /etc/fstab
fi
[[ -L /etc/systemd/system/swap.target ]] || ln -s /dev/null /etc/systemd/system/swap.target
grep -qw overlay /proc/filesystems || modprobe overlay
[[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
quietly /usr/lib/systemd/systemd-sysctl /etc/sysctl.d/99-zz-drover.conf
systemctl is-enabled -q kubelet || systemctl enable -q --no-reload kubelet
