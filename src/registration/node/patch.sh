# shellcheck shell=bash
# Installs the system's updates, and marks whether they need a reboot. In: MARK; ONLY_DOWNLOAD. Prints what is held back.
exclusive
REMEDY="Mend the node's package sources or its proxy, and run up again."
if has apt-get; then
  # By default a source that can't be reached is only a warning, and the node would seem up to date.
  within 60 quietly with_proxy apt-get -q -o APT::Update::Error-Mode=any update 2>/dev/null ||
    die "apt-get update failed: $(grep '^E:' <<<"$SAID" | head -n 3) $REMEDY"
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  # A run that was cut off may have left packages unpacked. apt downloads nothing until the node's turn has mended that.
  [[ -z $ONLY_DOWNLOAD || -z $(ls /var/lib/dpkg/updates)$(dpkg --audit) ]] || exit 0
  [[ $ONLY_DOWNLOAD ]] || within 300 quietly dpkg --force-confold --configure -a || die "dpkg can't finish an earlier install."
  upgrade=(apt-get -qy -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold --with-new-pkgs upgrade ${ONLY_DOWNLOAD:+--download-only})
elif has tdnf; then
  # updates.sh has held these for apt and dnf.
  upgrade=(tdnf -qy --refresh '--exclude=containerd*,runc,kube*,cni' upgrade ${ONLY_DOWNLOAD:+--downloadonly})
else
  upgrade=(dnf -qy --refresh '--setopt=*.skip_if_unavailable=0' upgrade ${ONLY_DOWNLOAD:+--downloadonly})
fi
quietly with_proxy "${upgrade[@]}" || die "${upgrade[0]} could not get the updates. $REMEDY"
[[ -z $ONLY_DOWNLOAD ]] || exit 0
sed -n '/kept back:/,/^[^ ]/s/^ \+//p' <<<"$SAID" | xargs

needs_reboot() {
  [[ -e /run/reboot-required ]] ||
    [[ $(find /boot -maxdepth 1 -name 'vmlinuz-*' -newerct "@$(awk '$1 == "btime" { print $2 }' /proc/stat)" 2>/dev/null) ]] ||
    # A process that runs on keeps the library that an update has replaced.
    grep -qsE ' /(usr/)?lib(64)?/.*\.so[^/]* \(deleted\)$' /proc/[0-9]*/maps
}
if needs_reboot; then mark patch "$MARK $(</proc/sys/kernel/random/boot_id)"; else mark patch "$MARK"; fi
