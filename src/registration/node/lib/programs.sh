# shellcheck shell=bash
# Finds Kubernetes programs. In: VERSION, BASE_URL.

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

url_of() { echo "$BASE_URL/release/v$VERSION/bin/linux/$(architecture)/$1"; }
