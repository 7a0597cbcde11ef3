# shellcheck shell=bash
# Supplies what kubeadm needs and the template lacks. In: FILES, CONTAINERD_CONFIG, RUNTIME, KEEPALIVED,
# and PAUSE_IMAGE where there is an imageRepository.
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

# Mirrors that are no longer listed go. A template's own stay.
for hosts in /etc/containerd/certs.d/*/hosts.toml; do
  if grep -qs '^# Written by drover' "$hosts" && [[ $FILES != *"$hosts "* ]]; then rm "$hosts"; fi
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

# A template's containerd configuration stays if it is fit for kubeadm.
config=/etc/containerd/config.toml
restart=
if grep -qs '^# Written by drover' "$config" || ! grep -qsE '^\s*SystemdCgroup\s*=\s*true' "$config"; then
  if put "$config" <<<"$CONTAINERD_CONFIG"; then restart=1; fi
else
  edits=(-e '')
  if [[ $FILES == */hosts.toml* ]]; then
    grep -q '^\s*config_path\s*=' "$config" || die "$config sets no registry config_path, so registryMirrors would be ignored. Set it to /etc/containerd/certs.d in the template."
    edits+=(-e "s#^(\s*config_path\s*=\s*)(\"\"|'')#\1\"/etc/containerd/certs.d\"#")
  fi
  [[ -z $PAUSE_IMAGE ]] || edits+=(-e "s#^(\s*sandbox(_image)?\s*=\s*).*#\1\"$PAUSE_IMAGE\"#")
  if sed -E "${edits[@]}" "$config" | put "$config"; then restart=1; fi
fi
if [[ $(marked runtime) != "$RUNTIME" ]] && [[ $(marked runtime) || -s /etc/drover/proxy.env || -s /etc/drover/site-ca.crt ]]; then
  restart=1
fi
[[ -z $restart ]] || systemctl restart containerd
systemctl is-enabled -q containerd || systemctl enable -q --no-reload containerd
systemctl is-enabled -q kubelet || systemctl enable -q --no-reload kubelet
systemctl start containerd
mark runtime "$RUNTIME"
