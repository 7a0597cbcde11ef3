# shellcheck shell=bash
# Makes the named Kubernetes programs those of VERSION. In: NAMES, VERSION, BASE_URL, STAGE_ONLY, and
# LOGIN, the server's user:password in base64 if it wants one.
# With STAGE_ONLY they are downloaded and checked but not yet put in place.
exclusive
case $(uname -m) in
  x86_64) arch=amd64 ;;
  aarch64) arch=arm64 ;;
  *) die "Kubernetes has no binaries for $(uname -m)." ;;
esac
stage=/var/lib/drover/binaries/$VERSION

version_of() {
  case $1 in
    kubeadm) kubeadm version -o short ;;
    kubelet) kubelet --version ;;
    kubectl) kubectl version --client ;;
  esac 2>/dev/null | grep -oE 'v[0-9]+\.[0-9]+\.[0-9]+' | sed -n 1p || true
}

# These programs are slow to start, so a file that has given its version once is not asked again.
is_wanted() {
  local file seen
  file=$(command -v "$1") || return 1
  seen="$VERSION $(stat -Lc '%i %s %Y' "$file")"
  [[ $(marked "program-$1") != "$seen" ]] || return 0
  [[ $(version_of "$1") == "v$VERSION" ]] && mark "program-$1" "$seen"
}

# Any user can read a process's arguments, so curl gets the login on stdin. It sends it to no other host.
fetch() {
  printf '%s' "${LOGIN:+Authorization: Basic $LOGIN}" |
    with_proxy curl -fsSL -H @- --retry 3 --connect-timeout 20 --speed-limit 1000 --speed-time 60 "$@" ||
    die "Can't download ${*: -1}. Check kubernetesVersion, binariesUrl and proxy."
}

for name in $NAMES; do
  ! is_wanted "$name" || continue
  if [[ ! -x $stage/$name ]]; then
    url=$BASE_URL/release/v$VERSION/bin/linux/$arch/$name
    mkdir -p "$stage"
    sum=$(fetch "$url.sha256")
    fetch -o "$stage/$name.part" "$url"
    sha256sum --status -c <<<"${sum:0:64}  $stage/$name.part" || die "$url does not match its checksum. Check binariesUrl."
    chmod 755 "$stage/$name.part"
    mv "$stage/$name.part" "$stage/$name"
  fi
  [[ $STAGE_ONLY ]] || mv "$stage/$name" "/usr/local/bin/$name"
done
