#!/bin/bash
# disk.sh OUT ROOT_FOLDER cloud|installer GATEWAY: makes a template of ROOT_FOLDER/root, as OUT/disk.raw, OUT/kernel and
# OUT/initrd. Nothing is mounted: each file system is made from a folder, at its place in the file.
set -euo pipefail
umask 022
out=$1 style=$3 gateway=$4 here=$(dirname "$0")
root=$out/root disk=$out/disk.raw
cp -al "$2/root" "$root"

# put PATH LINE...: the old file is removed first, as it is a link to the original's.
put() {
  mkdir -p "$(dirname "$root/$1")"
  rm -f "$root/$1"
  printf '%s\n' "${@:2}" >"$root/$1"
}

# ext4_at MIB SIZE_MIB FOLDER
ext4_at() { mke2fs -qF -t ext4 -d "$3" -E "offset=$(($1 << 20)),nodiscard,lazy_itable_init=0,assume_storage_prezeroed=1" "$disk" "$2M"; }

# swap_at MIB: of 512 MiB.
swap_at() {
  truncate -s 512M "$out/swap"
  mkswap -q "$out/swap" 2>/dev/null
  dd if="$out/swap" of="$disk" bs=1M seek="$1" count=1 conv=notrunc status=none
  rm "$out/swap"
}

# A GPT with one partition, whose volume group has a swap in fstab and the root. Its first extent is 2 MiB into the disk.
cloud_style() {
  ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
  put etc/systemd/resolved.conf.d/lab.conf "[Resolve]" FallbackDNS=
  put etc/systemd/timesyncd.conf.d/lab.conf "[Time]" "FallbackNTP=$gateway"
  put etc/fstab "/dev/mapper/vg-root / ext4 defaults 0 0" "/dev/mapper/vg-swap none swap sw 0 0"
  chroot "$root" systemctl --quiet enable systemd-networkd
  sfdisk -q "$disk" <<<$'label: gpt\nstart=2048, type=lvm'
  swap_at 2
  ext4_at 514 19964 "$root"

  # Only a running kernel can write LVM's labels, so the VM's own does. A second archive must start at a whole block.
  install "$here/label-lvm.sh" "$root/label"
  cp "$out/initrd" "$out/label.initrd"
  truncate -s %512 "$out/label.initrd"
  chroot "$root" cpio --quiet -D / -o -H newc <<<label >>"$out/label.initrd"
  qemu-system-x86_64 -accel tcg -m 512 -nodefaults -display none -no-reboot -serial "file:$out/label.log" \
    -kernel "$out/kernel" -initrd "$out/label.initrd" -append "console=ttyS0 quiet panic=-1 rdinit=/label" \
    -device pvscsi -drive "if=none,id=disk,format=raw,file=$disk" -device scsi-hd,drive=disk
  grep -q LABELLED "$out/label.log" || { cat "$out/label.log" >&2 && exit 1; }
  rm "$out"/label.*
}

# An MBR with the root, and an extended partition that holds a swap and /var. A unit turns the swap on.
installer_style() {
  # A VM with several disks names them in another order at each boot, so partitions go by the disk's id.
  local partition=/dev/disk/by-partuuid/1ab00001 swap='dev-disk-by\x2dpartuuid-1ab00001\x2d05.swap'
  put etc/resolv.conf "nameserver 127.0.0.99"
  put etc/network/interfaces "source /etc/network/interfaces.d/*" "auto lo" "iface lo inet loopback"
  put etc/chrony/chrony.conf "driftfile /var/lib/chrony/chrony.drift" "makestep 1 3"
  put etc/fstab "$partition-01 / ext4 defaults 0 0" "$partition-06 /var ext4 defaults 0 0"
  put "etc/systemd/system/$swap" "[Swap]" "What=$partition-05" "[Install]" WantedBy=multi-user.target
  # firewalld is here for RHEL's sake. Debian's cloud-init conflicts with its package, over their order at boot.
  dpkg-deb --fsys-tarfile "$root"/srv/debian/firewalld_*.deb | tar -x --keep-directory-symlink -C "$root"
  sed -i /network-pre.target/d "$root/usr/lib/systemd/system/firewalld.service"
  chroot "$root" systemctl --quiet enable "$swap" firewalld
  sfdisk -q "$disk" <<END
label: dos
label-id: 0x1ab00001
start=1MiB, size=6143MiB
start=6GiB, type=extended
start=6145MiB, size=512MiB, type=swap
start=6658MiB
END
  swap_at 6145
  mv "$root/var" "$out/var"
  mkdir "$root/var"
  ext4_at 1 6143 "$root"
  ext4_at 6658 13822 "$out/var"
}

# What a clone must make for itself, and what was copied from this machine.
rm -rf "$root"/{etc/machine-id,var/lib/dbus/machine-id,etc/ssh/ssh_host_*,etc/apt/sources.list.d/*,etc/apt/apt.conf.d/99mmdebstrap}
: >"$root/etc/machine-id"
put etc/hostname template
put etc/hosts "127.0.0.1 localhost"
put etc/default/locale LANG=C.UTF-8
put etc/apt/sources.list "deb [trusted=yes] file:/srv/debian ./"
# cloud-init must not look for a cloud's metadata address, nor point apt away from the lab.
put etc/cloud/cloud.cfg.d/99-lab.cfg "datasource_list: [VMware, None]" "apt: {preserve_sources_list: true}"
install "$here/vmware-rpctool.sh" "$root/usr/bin/vmware-rpctool"
chroot "$root" systemctl --quiet mask {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim,e2scrub_all}.timer
cp "$root"/boot/vmlinuz-* "$out/kernel"
cp "$root"/boot/initrd.img-* "$out/initrd"
truncate -s 20G "$disk"
"${style}_style"
rm -rf "$root" "${out:?}/var"
