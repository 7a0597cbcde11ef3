# shellcheck shell=bash
# Supplies a new node with what kubeadm needs and the template lacks. In: FILES; PACKAGES, lines of a command and the
# package that has it.
exclusive
missing=()
while read -r command package; do has "$command" || missing+=("$package"); done <<<"$PACKAGES"
((${#missing[@]} == 0)) || install_packages "${missing[@]}"

# SELinux would keep keepalived's check from calling the API server.
if [[ $PACKAGES == *keepalived* ]] && has selinuxenabled && selinuxenabled && [[ $(getsebool keepalived_connect_any) == *off ]]; then
  setsebool -P keepalived_connect_any 1
fi

mkdir -p /opt/cni/bin /etc/cni/net.d /etc/kubernetes/manifests
# kubeadm leaves the kubelet's settings there readable by all, and one of them may be a secret.
mkdir -p /var/lib/kubelet
chmod o= /var/lib/kubelet

put_files "$FILES"
[[ $CHANGED != */systemd/* ]] || systemctl daemon-reload

# Swap comes from fstab, from units, or from zram's generator. What none of this reaches, the kubelet's unit turns off.
if grep -qE '^[^#].*\sswap\s' /etc/fstab 2>/dev/null; then sed -Ei '/^[^#].*\sswap\s/s/^/#/' /etc/fstab; fi
(($(wc -l </proc/swaps) < 2)) || swapoff -a
for unit in /etc/systemd/system/*.wants/*.swap; do [[ ! -L $unit ]] || rm "$unit"; done
for masked in /etc/systemd/system/swap.target /etc/systemd/zram-generator.conf; do ln -sf /dev/null "$masked"; done

load_modules() { { grep -qw overlay /proc/filesystems || modprobe overlay; } && { [[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter; }; }
if ! load_modules 2>/dev/null; then
  # RHEL 10 has br_netfilter in a package that its cloud images lack. It must be that of the running kernel.
  ! has dnf || install_packages "kernel-modules-extra-$(uname -r)"
  load_modules || die "The kernel $(uname -r) lacks overlay or br_netfilter. Put the package of its modules in the template."
fi
quietly /usr/lib/systemd/systemd-sysctl /etc/sysctl.d/99-zz-drover.conf
systemctl is-enabled -q kubelet || systemctl enable -q --no-reload kubelet
