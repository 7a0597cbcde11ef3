# shellcheck shell=bash
# Finds containerd, runc and the CNI plugins. In: BASE_URL; ARCHIVES, lines of a name, a version, and the paths of its
# file and checksums, with ARCH for the processor's.
RUNTIME_STAGE=/var/lib/drover/runtime

# installed_version NAME
installed_version() {
  case $1 in
    containerd) [[ ! -x /usr/local/bin/ctr ]] || /usr/local/bin/containerd --version ;;
    runc) /usr/local/sbin/runc --version ;;
    cniPlugins) [[ $(marked cni-plugins) == changing ]] || /opt/cni/bin/bridge </dev/null ;;
  esac 2>&1 | grep -oE '[0-9]+\.[0-9]+\.[0-9]+(-(beta|rc)\.[0-9]+)?' | head -n 1 || true
}

# Prints, for each program that the node lacks: its name, the folder in which it is staged, its URL and that of its checksums.
lacking_programs() {
  local name version file checksums unsuited=staticContainerd glibc
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=
  [[ $(printf '%s\n' "${glibc#* }" 2.35 | sort -V | head -n 1) == 2.35 ]] || unsuited=containerd
  while read -r name version file checksums; do
    [[ $name != "$unsuited" ]] || continue
    name=${name/staticC/c}
    [[ $(installed_version "$name") == "$version" ]] ||
      echo "$name $RUNTIME_STAGE/$name-$version $BASE_URL/$file $BASE_URL/$checksums"
  done <<<"${ARCHIVES//ARCH/$(architecture)}"
}
