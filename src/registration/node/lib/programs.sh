# shellcheck shell=bash
# Finds and downloads Kubernetes programs. In: VERSION, BASE_URL, and LOGIN, the server's user:password in
# base64 if it wants one.

# version_of FILE
version_of() {
  case ${1##*/} in
    kubeadm) "$1" version -o short ;;
    kubelet) "$1" --version ;;
    kubectl) "$1" version --client ;;
  esac 2>/dev/null | grep -oE 'v[0-9]+\.[0-9]+\.[0-9]+(-(alpha|beta|rc)\.[0-9]+)?' | sed -n 1s/^v//p || true
}

# These programs are slow to start, so a file that has given its version once is not asked again.
is_wanted() {
  local file seen
  file=$(type -P "$1") || return 1
  seen="$VERSION $(stat -Lc '%i %s %Y' "$file")"
  [[ $(marked "program-$1") != "$seen" ]] || return 0
  [[ $(version_of "$file") == "$VERSION" ]] && mark "program-$1" "$seen"
}

url_of() {
  case $(uname -m) in
    x86_64) echo "$BASE_URL/release/v$VERSION/bin/linux/amd64/$1" ;;
    aarch64) echo "$BASE_URL/release/v$VERSION/bin/linux/arm64/$1" ;;
    *) die "Kubernetes has no binaries for $(uname -m)." ;;
  esac
}

# Any user can read a process's arguments, so curl gets the login on stdin. It sends it to no other host.
fetch() {
  printf '%s' "${LOGIN:+Authorization: Basic $LOGIN}" |
    with_proxy curl -fsSL -H @- --retry 3 --connect-timeout 20 --speed-limit 1000 --speed-time 60 "$@" ||
    die "Can't download ${*: -1}. Check kubernetesVersion, binariesUrl and proxy."
}
