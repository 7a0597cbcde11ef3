# shellcheck shell=bash
# Downloads. In: LOGIN, the server's user:password in base64 if it wants one; SOURCE, the keys that choose what is fetched.

architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) die "Kubernetes has no binaries for $(uname -m)." ;;
  esac
}

# Any user can read a process's arguments, so curl gets the login on stdin. It sends it to no other host.
fetch() {
  printf '%s' "${LOGIN:+Authorization: Basic $LOGIN}" |
    with_proxy curl -fsSL -H @- --retry 3 --connect-timeout 20 --speed-limit 1000 --speed-time 60 "$@" ||
    die "Can't download ${*: -1}. Check $SOURCE and proxy. \`drover artifacts\` lists what a mirror needs."
}

# download URL CHECKSUMS_URL FILE: the checksums are a lone digest, or lines of a digest and a file's name.
download() {
  local sums sum
  sums=$(fetch "$2") || exit
  sum=$(awk -v name="${1##*/}" '{ sub(/\r$/, ""); sub(/.*[*\/]/, "", $2) }
    length($1) == 64 && (NF == 1 || $2 == "-" || $2 == name) { print $1; exit }' <<<"$sums")
  fetch -o "$3" "$1"
  # openssl uses the processor's instructions for this, and is several times as fast as Debian's sha256sum.
  [[ $(openssl dgst -sha256 -r <"$3") == "${sum,,} "* ]] || die "$1 does not match its checksum. Check $SOURCE."
}
