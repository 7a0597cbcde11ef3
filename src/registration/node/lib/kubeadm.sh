# shellcheck shell=bash
# In: IGNORED, the user's preflight checks to ignore, parted by commas.

# run_kubeadm OWN ARGUMENT...: also ignores the checks in OWN. Prints kubeadm's warnings, less those of ignored checks.
run_kubeadm() {
  local ignored=$1${1:+${IGNORED:+,}}$IGNORED
  shift
  quietly kubeadm "$@" ${ignored:+--ignore-preflight-errors "$ignored"} || return
  sed -nE 's/^\s*\[WARNING ([^]]+)\]: /[\1] /p; s/^W[0-9]{4} [^]]*\] //p' <<<"$SAID" |
    awk -v list=",$ignored," '!index(tolower(list), "," tolower(substr($1, 2, length($1) - 2)) ",")' | cut -c1-400
}
