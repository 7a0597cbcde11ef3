# shellcheck shell=bash
# Formats and mounts a new VM's further disks. In: DISKS, a line of "GIB [FOLDER]" for each, in the order of their SCSI units.
exclusive
mapfile -t wanted <<<"$DISKS"
# They follow the template's own on the controller, and nothing has attached a volume yet.
mapfile -t found < <(lsblk -dnrbo HCTL,TYPE,NAME,SIZE | awk '$2 == "disk"' | sort -V | tail -n ${#wanted[@]} | cut -d' ' -f3,4)
((${#found[@]} == ${#wanted[@]})) || die "The VM has fewer SCSI disks than extraDisks lists. Give the template a SCSI controller."
has mkfs.ext4 || install_packages e2fsprogs

# mount_disk DEVICE LABEL FOLDER: what the template has in that folder comes along. It is the fstab entry that says it is done.
mount_disk() {
  local device=$1 label=$2 folder mode
  folder=$(readlink -m "$3")
  if ! grep -q "^LABEL=$label " /etc/fstab; then
    [[ -z $(wipefs --noheadings "$device") || $(blkid -p -o value -s LABEL "$device") == "$label" ]] ||
      die "$device, meant for $folder, is not blank. If cloudInit formats it, take that or the mount out."
    ! mountpoint -q "$folder" || die "The template or cloudInit has a mount at $folder already. Take that or drover's out."
    mkdir -p "$folder"
    quietly mkfs.ext4 -F -m 0 -L "$label" -d "$folder" -E "root_owner=$(stat -c %u:%g "$folder")" "$device"
    echo "LABEL=$label $folder ext4 defaults 0 2" >>/etc/fstab
  fi
  if ! mountpoint -q "$folder"; then
    mode=$(stat -c %a "$folder")
    quietly mount "$device" "$folder"
    chmod "$mode" "$folder"
    if has restorecon; then restorecon -R "$folder"; fi
  fi
}

# A template's containerd has its folder open.
systemctl stop containerd 2>/dev/null || true
# A folder sorts before those inside it.
while read -r folder at; do
  read -r name bytes <<<"${found[at]}"
  ((bytes == ${wanted[at]%% *} * 2 ** 30)) ||
    die "/dev/$name, meant for $folder, does not have ${wanted[at]%% *} GiB. Check a transform that changes the VM's disks."
  mount_disk "/dev/$name" "drover-$at" "$folder"
done < <(for at in "${!wanted[@]}"; do [[ ${wanted[at]} != *" /"* ]] || echo "${wanted[at]#* } $at"; done | LC_ALL=C sort)
systemctl daemon-reload
if systemctl is-enabled -q containerd 2>/dev/null; then systemctl start containerd; fi
