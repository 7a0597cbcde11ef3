#!/bin/bash
# debian.sh OUT [MIRROR]
# OUT/bare is a minimal cloud image, OUT/debian an apt repository of what a node needs besides,
# and OUT/kube the first with the second installed.
set -euo pipefail
out=$1
shift

base=systemd,systemd-sysv,systemd-timesyncd,dbus,cloud-init,python3-netifaces,netplan.io,openssh-server,sudo,ca-certificates
extra="containerd runc containernetworking-plugins keepalived conntrack iptables nftables socat ethtool curl procps"
extra+=" cloud-guest-utils xfsprogs iproute2 kmod jq busybox-static age"

mkdir "$out/debian"
# shellcheck disable=SC2016 # mmdebstrap expands the hooks
EXTRA=$extra OUT=$out mmdebstrap --quiet --mode=root --variant=apt --include="$base" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq clean' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq install --download-only $EXTRA' \
  --customize-hook='mv "$1"/var/cache/apt/archives/*.deb "$OUT/debian"' \
  bookworm "$out/bare" "$@"

# What a clone must make for itself, and what was copied from this machine.
: >"$out/bare/etc/machine-id"
rm -f "$out"/bare/{var/lib/dbus/machine-id,etc/ssh/ssh_host_*,etc/apt/sources.list,etc/resolv.conf,etc/hostname}
chroot "$out/bare" systemctl --quiet enable systemd-networkd

cd "$out/debian"
bash "$(dirname "$0")/index-packages.sh"

kube=$out/kube
cp -a "$out/bare" "$kube"
cp -al "$out/debian" "$kube/packages"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$kube/usr/sbin/policy-rc.d"
env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$kube" \
  sh -c 'apt-get -qq install --no-install-recommends /packages/*.deb' >/dev/null
rm -r "$kube/packages" "$kube/usr/sbin/policy-rc.d"
mkdir -p "$kube/opt/cni"
cp -al "$kube/usr/lib/cni" "$kube/opt/cni/bin"
