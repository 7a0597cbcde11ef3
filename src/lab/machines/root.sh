#!/bin/bash
# root.sh OUT cloud|installer [MIRROR]: OUT/root is Debian 13 with a kernel, as a cloud image or as its installer would
# leave it. What a node may need besides is in an apt repository inside it.
set -euo pipefail
out=$1 style=$2
shift 2

packages=linux-image-amd64,initramfs-tools,zstd,udev,kmod,e2fsprogs,fdisk,systemd,systemd-sysv,dbus,libpam-systemd
packages+=,cloud-init,openssh-server,sudo,ca-certificates,iproute2
extra="curl keepalived iptables cloud-guest-utils xfsprogs"
case $style in
  cloud) packages+=,lvm2,netplan.io,systemd-resolved,systemd-timesyncd,curl,apparmor ;;
  installer) packages+=,ifupdown,chrony,python3-firewall,python3-nftables,python3-dbus,python3-gi extra+=" firewalld" ;;
esac

# shellcheck disable=SC2016 # mmdebstrap expands the hooks
EXTRA=$extra mmdebstrap --quiet --mode=root --variant=apt --include="$packages" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
  --essential-hook='mkdir -p "$1"/etc/initramfs-tools/conf.d' \
  --essential-hook='printf "MODULES=list\nRESUME=none\n" >"$1"/etc/initramfs-tools/conf.d/lab' \
  --essential-hook='printf "%s\n" vmw_pvscsi sd_mod dm_mod ext4 crc32c_generic >"$1"/etc/initramfs-tools/modules' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq clean' \
  --customize-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq install --download-only $EXTRA' \
  --customize-hook='mkdir "$1"/srv/debian && mv "$1"/var/cache/apt/archives/*.deb "$1"/srv/debian' \
  trixie "$out/root" "$@"

cd "$out/root/srv/debian"
bash "$(dirname "$0")/../templates/index-packages.sh"
