# shellcheck shell=bash
# Grows the file systems that hold the system and the pods into their disks.
exclusive

# grow_device NAME: from the disk upwards, through partitions and LVM.
grow_device() {
  local sys=/sys/class/block/$1 below output
  if [[ -e $sys/partition ]]; then
    below=$(basename "$(readlink -f "$sys/..")")
    grow_device "$below"
    if ! has growpart; then
      if has apt-get; then install_packages cloud-guest-utils; else install_packages cloud-utils-growpart; fi
    fi
    output=$(growpart "/dev/$below" "$(<"$sys/partition")" 2>&1) || [[ $output == *NOCHANGE* ]] || die "$output"
  elif grep -qs '^LVM-' "$sys/dm/uuid"; then
    for below in "$sys"/slaves/*; do
      grow_device "${below##*/}"
      quietly pvresize "/dev/${below##*/}"
    done
    below=/dev/mapper/$(<"$sys/dm/name")
    (($(lvs --noheadings -o vg_free_count "$below") == 0)) || quietly lvextend -l +100%FREE "$below"
  elif [[ -w $sys/device/rescan ]]; then
    echo 1 >"$sys/device/rescan"
  fi
}

for path in / /var/lib/kubelet /var/lib/containerd; do
  [[ ! -d $path ]] || findmnt -nvr -o SOURCE,FSTYPE,TARGET -T "$path"
done | sort -u -k1,1 | while read -r source type target; do
  [[ -b $source ]] || continue
  grow_device "$(basename "$(readlink -f "$source")")"
  case $type in
    ext[34]) quietly resize2fs "$source" ;;
    xfs) quietly xfs_growfs "$target" ;;
    btrfs) quietly btrfs filesystem resize max "$target" ;;
    *) die "drover can't grow the $type file system at $target. Replace the node instead." ;;
  esac
done
