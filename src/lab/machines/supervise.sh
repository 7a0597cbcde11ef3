#!/bin/bash
# Runs one VM from power on to power off. machine.ts and guests.ts set the environment.
set -euo pipefail
cd "$GUEST"
in_lab() { nsenter --net="$NETWORK" "$@"; }
read -ra cards <<<"$BRIDGE=$MAC $EXTRA_CARDS"
unplug() { for at in "${!cards[@]}"; do in_lab ip link delete "$PORT$at" 2>/dev/null || true; done; }
unplug
trap unplug EXIT
for at in "${!cards[@]}"; do
  in_lab ip tuntap add "$PORT$at" mode tap
  in_lab ip link set "$PORT$at" master "${cards[at]%=*}" up
done

kernel=("root=$ROOT_DEVICE" ro console=ttyS0 quiet mitigations=off systemd.debug_shell=ttyS1 systemd.ssh_auto=no)
# Emulation outlasts systemd's usual patience, and would spend minutes on AppArmor's packaged profiles.
kernel+=(systemd.default_{device_timeout,timeout_start}_sec=900 systemd.mask={apparmor,ldconfig}.service)

qemu=(-name "$NAME" -nodefaults -display none -machine q35 -smp "$CPUS" -m "$MEMORY_MIB")
# With QEMU's own name in the processor, the guest would not take itself for VMware's.
if [[ $ACCELERATED ]]; then qemu+=(-accel kvm -cpu "host,kvm=off"); else qemu+=(-accel "tcg,thread=multi" -cpu "Westmere,tcg-cpuid=off"); fi
qemu+=(-uuid "$(<uuid)" -smbios "type=1,manufacturer=VMware,, Inc.,product=VMware Virtual Platform")
qemu+=(-rtc "base=$(date -u -d "$CLOCK_ERROR seconds ago" +%FT%T)")
qemu+=(-kernel "$IMAGE/kernel" -initrd "$IMAGE/initrd" -append "${kernel[*]}")
qemu+=(-device pvscsi -drive "if=none,id=disk,file=disk.qcow2,cache=unsafe" -device "scsi-hd,drive=disk")
for ((unit = 1; ; unit++)); do
  [[ -e unit-$unit.qcow2 ]] || break
  qemu+=(-drive "if=none,id=unit$unit,file=unit-$unit.qcow2,cache=unsafe" -device "scsi-hd,drive=unit$unit,scsi-id=$unit")
done
for at in "${!cards[@]}"; do
  qemu+=(-netdev "tap,id=card$at,ifname=$PORT$at,script=no,downscript=no" -device "vmxnet3,netdev=card$at,mac=${cards[at]#*=},romfile=")
done
qemu+=(-serial file:console.log -serial "unix:shell.sock,server=on,wait=off" -monitor "unix:monitor.sock,server=on,wait=off")
for key in guestinfo.d/*; do qemu+=(-fw_cfg "name=opt/${key#*/},file=$key"); done
while read -r tag folder; do
  [[ -z $tag ]] || qemu+=(-virtfs "local,path=$folder,mount_tag=$tag,security_model=passthrough,readonly=on,multidevs=remap")
done <<<"$SHARES"

nsenter --net="$NETWORK" qemu-system-x86_64 "${qemu[@]}" &
read -ra stat <"/proc/$!/stat"
echo "${stat[0]} ${stat[21]}" >init.pid
echo booting
wait
