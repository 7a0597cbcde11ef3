#!/bin/bash
# Assembles a guest's root and becomes its systemd. Every mount here ends with the guest's namespace.
set -euo pipefail
root=$GUEST/root

# Shows the guest standard input in place of a kernel file that it shares with the host.
mask() {
  local file=$GUEST/masks/${1//\//.}
  cat >"$file"
  [ ! -e "$root/$1" ] || mount --bind "$file" "$root/$1"
}

mount_devices() {
  mount -t tmpfs -o mode=755 tmpfs "$root/dev"
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 kmsg:1:3 tty:5:0; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "$root/dev/$name" c "$major" "$minor"
  done
  mkdir "$root"/dev/{pts,shm}
  mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"
  ln -s pts/ptmx "$root/dev/ptmx"
}

mount_disks() {
  # These are kept off the root: an overlay can't hold another, and it slows etcd's writes.
  for name in containerd etcd kubelet; do
    mkdir -p "$GUEST/$name" "$root/var/lib/$name"
    if [ $name = kubelet ] && [ -e "$GUEST/disk" ] && mount -t xfs -o loop "$GUEST/disk" "$root/var/lib/$name"; then
      cp -a "$(findmnt -no SOURCE "$root/var/lib/$name")" "$root/dev/"
    else
      mount --bind "$GUEST/$name" "$root/var/lib/$name"
    fi
  done
}

mount_proc() {
  mount -t proc proc "$root/proc"
  # Only the settings under net/ are the guest's own.
  mount --bind "$root/proc/sys" "$root/proc/sys"
  mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
  mount -o remount,bind,ro "$root/proc/sys"
  # A kubelet does not start without these values.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    mask "proc/sys/${setting%=*}" <<<"${setting#*=}"
  done
  mask proc/sys/kernel/random/boot_id </proc/sys/kernel/random/uuid
  mask proc/sysrq-trigger </dev/null
  # `swapoff -a` in a guest must not find the host's swap.
  mask proc/swaps <<<"Filename Type Size Used Priority"
  sed -E "s/^(MemTotal|MemFree|MemAvailable):.*/\1: $((MEMORY_MIB * 1024)) kB/; s/^(Swap\w+):.*/\1: 0 kB/" \
    /proc/meminfo | mask proc/meminfo
}

mount_sys() {
  local system=$root/sys/devices/system
  mount -t sysfs -o ro sysfs "$root/sys"
  # A kubelet counts these folders as its CPUs. It crashes unless `online` is the host's.
  [ ! -d "$system/node" ] || mount -t tmpfs -o mode=755 tmpfs "$system/node"
  mount -t tmpfs -o mode=755 tmpfs "$system/cpu"
  cp /sys/devices/system/cpu/{online,possible,present} "$system/cpu"
  for ((cpu = 0; cpu < CPUS; cpu++)); do
    mkdir -p "$system/cpu/cpu$cpu/topology"
    echo $cpu >"$system/cpu/cpu$cpu/topology/core_id"
    echo 0 >"$system/cpu/cpu$cpu/topology/physical_package_id"
  done

  grep -q '^/sys/fs/cgroup ' "$LAB/cgroups" || mount -t tmpfs -o mode=755 tmpfs "$root/sys/fs/cgroup"
  while read -r point controllers _; do
    mkdir -p "$root$point"
    case $controllers in
      v2) mount -t cgroup2 cgroup2 "$root$point" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "$root$point" ;;
      *) mount -t cgroup -o "$controllers" cgroup "$root$point" ;;
    esac
  done <"$LAB/cgroups"
}

umask 022
mkdir -p "$GUEST"/{upper,work,root,masks}
mount -t overlay -o "lowerdir=$LAYERS,upperdir=$GUEST/upper,workdir=$GUEST/work" overlay "$root"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mount_devices
mount_disks
mount_proc
mount_sys
install -m 600 "$GUEST/guestinfo" "$root/run/guestinfo"

cd "$root"
mkdir -p .host
pivot_root . .host
cd /
hash -r
umount --lazy /.host
rmdir /.host
mount --make-rshared /
echo booting

host_only=-sys_module,-sys_time,-sys_rawio,-sys_boot,-syslog,-wake_alarm,-audit_control,-audit_read,-mac_admin,-mac_override
exec env -i container=lab /usr/bin/setpriv --bounding-set "$host_only" /lib/systemd/systemd
