# shellcheck shell=bash
# Grows file systems into their disks: first those of images and pods, then the system's. Prints a sentence for space
# that images and pods do not get. In: IF_LARGER, to do nothing unless a disk has space behind its last partition.
# Uses: containerd
exclusive
# Less than this is not worth a word.
GIB_SECTORS=2097152

disk_of() { basename "$(readlink -f "/sys/class/block/$1/..")"; }

# The extended partition of an MBR disk, which holds its logical ones.
extended_of() { lsblk -nro NAME,PARTTYPE "/dev/$1" | awk '$2 ~ /^0x(5|f|85)$/ { print $1 }'; }

grow_partition() {
  local output
  output=$(growpart "/dev/$(disk_of "$1")" "$(<"/sys/class/block/$1/partition")" 2>&1) ||
    [[ $output == *NOCHANGE* ]] || die "$output"
}

# grow_device NAME: from the disk upwards, through partitions and LVM. Adds the disks that it meets to DISKS.
grow_device() {
  local sys=/sys/class/block/$1 below extended
  if [[ -e $sys/partition ]]; then
    below=$(disk_of "$1")
    grow_device "$below"
    DISKS[$below]=1
    has growpart || install_packages cloud-guest-utils/cloud-utils-growpart/cloud-utils
    extended=$(extended_of "$below")
    if [[ $extended ]] && (($(<"$sys/partition") > 4)); then grow_partition "$extended"; fi
    grow_partition "$1"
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

say_unused() {
  local partition end last=0 name
  for partition in "/sys/class/block/$1/$1"*; do
    end=$(($(<"$partition/start") + $(<"$partition/size")))
    ((end < last)) || last=$end name=${partition##*/}
  done
  end=$((($(<"/sys/class/block/$1/size") - last) / GIB_SECTORS))
  ((end == 0)) || echo "$end GiB of /dev/$1 stay unused: only its last partition can grow, and $name holds neither pods nor the system. $REMEDY"
}

# The mount that holds a path, which may be yet to be made.
mount_of() {
  local path=$1
  until [[ -e $path ]]; do path=$(dirname "$path"); done
  findmnt -nvr -o SOURCE,FSTYPE,TARGET -T "$path" | tail -n 1
}

REMEDY="Put the partition of /var last in the template, or use LVM."
if [[ $IF_LARGER ]]; then
  unused=$(for first in /sys/block/*/*1/partition; do [[ ! -e $first ]] || say_unused "$(cut -d/ -f4 <<<"$first")"; done)
  [[ $unused ]] || exit 0
fi
declare -A DISKS=()
grown=
while read -r source type target; do
  [[ -b $source ]] || continue
  device=$(basename "$(readlink -f "$source")")
  before=$(<"/sys/class/block/$device/size")
  grow_device "$device"
  case $type in
    ext[34]) quietly resize2fs "$source" ;;
    xfs) quietly xfs_growfs "$target" ;;
    btrfs) quietly btrfs filesystem resize max "$target" ;;
    *) die "drover can't grow the $type file system at $target. Replace the node instead." ;;
  esac
  (($(<"/sys/class/block/$device/size") - before < GIB_SECTORS)) || grown+=" $target"
done < <(for path in "$(images_folder)" /var/lib/kubelet /; do mount_of "$path"; done | awk '!seen[$1]++')

for disk in "${!DISKS[@]}"; do say_unused "$disk"; done
read -r _ _ target < <(mount_of "$(images_folder)")
[[ -z $grown || "$grown " == *" $target "* ]] ||
  echo "The new space went to$grown, as $target, which holds the images, can't grow. $REMEDY"
