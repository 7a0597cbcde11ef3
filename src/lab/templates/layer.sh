#!/bin/bash
# layer.sh OUT NAME GATEWAY MIRROR_URL [KUBERNETES_PROGRAMS]: the files that make a Debian root a lab template.
set -euo pipefail
umask 022
out=$1 name=$2 gateway=$3 mirror=$4 kubernetes=${5:-}
files=$(dirname "$0")/files
units=etc/systemd/system

# put PATH LINE...
put() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}

cd "$out"
chmod 755 .
put etc/lab-template "$name"
put etc/hostname template
put etc/hosts "127.0.0.1 localhost"
put etc/resolv.conf "nameserver $gateway"
put etc/default/locale LANG=C.UTF-8
put etc/apt/sources.list "deb [trusted=yes] $mirror/debian ./"

# cloud-init must not look for a cloud's metadata address, nor point apt away from the lab.
put etc/cloud/cloud.cfg.d/99-lab.cfg "datasource_list: [ VMware, None ]" "apt: {preserve_sources_list: true}"
for unit in cloud-init-local cloud-init cloud-config cloud-final; do
  put $units/$unit.service.d/lab.conf "[Service]" EnvironmentFile=/run/guestinfo
done
install -D "$files/vmware-rpctool.sh" usr/bin/vmware-rpctool
ln -s true usr/bin/udevadm # netplan calls it, and a guest has no udev
# netplan matches a card by its permanent address, and a veth has only a current one.
put $units/systemd-networkd.service.d/lab.conf "[Service]" \
  "ExecStartPre=-+/bin/sh -c 'sed -i s/^PermanentMAC/MAC/ /run/systemd/network/*.network'"

# These belong to the host's kernel or to hardware, or only spend time.
for unit in {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim,e2scrub_all}.timer \
  {e2scrub_reap,console-getty,getty@tty1,getty-static,systemd-pstore,systemd-binfmt,systemd-modules-load}.service \
  {sys-kernel-debug,sys-kernel-tracing,sys-kernel-config,sys-fs-fuse-connections,dev-hugepages}.mount \
  proc-sys-fs-binfmt_misc.automount systemd-journald-audit.socket; do
  ln -s /dev/null "$units/$unit"
done
put etc/systemd/journald.conf.d/lab.conf "[Journal]" ReadKMsg=no Audit= Storage=persistent
put etc/systemd/system.conf.d/lab.conf "[Manager]" DefaultTimeoutStopSec=5s
install -D "$files/note-reboot.sh" usr/lib/systemd/system-shutdown/note-reboot
mkdir -p usr/lib/modules # kube-proxy mounts it

install -D "$files/start-containerd.sh" usr/local/libexec/start-containerd
put $units/containerd.service.d/lab.conf "[Service]" ExecStart= ExecStart=/usr/local/libexec/start-containerd

if [ -n "$kubernetes" ]; then
  install -D -m 644 "$files/containerd.toml" etc/containerd/config.toml
  cp -l "$kubernetes"/{kubeadm,kubelet,kubectl} usr/bin
fi
