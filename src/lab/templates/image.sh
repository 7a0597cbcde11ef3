#!/bin/bash
# image.sh TAR DEBIAN_ROOT KIND [PROGRAMS]: writes the one layer of an image.
set -euo pipefail
umask 022
tar=$1 debian=$2 kind=$3 programs=${4:-}
files=$(dirname "$0")/files
lib=usr/lib/x86_64-linux-gnu

# Copies programs of the Debian root, with the libraries that they load.
from_debian() {
  for file in "$@" $(chroot "$debian" ldd "$@" | grep -oP '\s\K/\S+'); do
    mkdir -p ".$(dirname "$file")"
    chroot "$debian" cat "$file" >".$file"
    chmod 755 ".$file"
  done
}

add_libc() {
  cp -L "$debian/$lib"/lib{c.so.6,m.so.6,resolv.so.2,pthread.so.0,dl.so.2} $lib
  cp -L "$debian/$lib/ld-linux-x86-64.so.2" usr/lib64
}

add_busybox() {
  cp "$debian/bin/busybox" usr/bin
  for name in $(usr/bin/busybox --list); do [ "$name" = busybox ] || ln -s busybox "usr/bin/$name"; done
}

add_netfilter() {
  from_debian /usr/sbin/{xtables-nft-multi,nft,conntrack}
  cp -a "$debian/$lib/xtables" $lib
  cp "$debian/etc/protocols" etc
  for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "usr/sbin/$name"; done
}

mkdir "$tar.root"
cd "$tar.root"
mkdir -p usr/{bin,sbin,lib64,libexec,local/bin} $lib etc
mkdir -m 1777 tmp
ln -s usr/{bin,sbin,lib,lib64} .

case $kind in
  kube-*)
    add_libc
    cp -l "$programs/$kind" usr/local/bin
    [ "$kind" != kube-proxy ] || add_netfilter
    ;;
  pause) gcc -Os -static -o pause "$files/pause.c" ;;
  netpol) cp -l "$programs/netpol" usr/bin ;;
  idle-netpol) gcc -Os -static -DIGNORE_ARGUMENTS -o usr/bin/netpol "$files/pause.c" ;;
  busybox) add_busybox ;;
  # Like the real images, these have no shell.
  coredns | controller | speaker | metrics-server) cp -l "$programs/$kind" . ;;
  etcd) cp -l "$programs"/etcd{,ctl,utl} usr/local/bin ;;
  old-coredns)
    add_busybox
    cp -l "$programs/coredns" usr/libexec
    install "$files/coredns.sh" coredns
    ;;
  old-etcd)
    add_libc
    add_busybox
    cp -l "$programs/etcd" usr/libexec
    cp -l "$programs"/{etcdctl,etcdutl} usr/local/bin
    install "$files/etcd.sh" usr/local/bin/etcd
    ;;
  flannel)
    add_libc
    add_busybox
    add_netfilter
    install -D "$programs/flanneld" opt/bin/flanneld
    ;;
  flannel-cni-plugin)
    add_busybox
    install "$files/flannel-cni.py" flannel
    ;;
esac

tar -cf "$tar" .
rm -r "$tar.root"
