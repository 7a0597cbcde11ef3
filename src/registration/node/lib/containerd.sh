# shellcheck shell=bash
# containerd's configuration and registry mirrors.
# shellcheck disable=SC2034 # the scripts that follow use it
CONTAINERD_TOML=/etc/containerd/config.toml
MIRRORS=/etc/containerd/certs.d

# containerd runs on when its CRI plugin refuses the configuration.
containerd_is_well() { [[ $(timeout 10 ctr plugins ls 2>/dev/null | awk '$2 == "cri" { print $NF }') == ok ]]; }

# put_mirrors FILES [ROOT]: mirrors that are no longer listed go. A template's own stay.
put_mirrors() {
  local root=${2:-} hosts
  for hosts in "$root$MIRRORS"/*/hosts.toml; do
    if grep -qs '^# Written by drover' "$hosts" && [[ $1 != *"${hosts#"$root"} "* ]]; then
      rm "$hosts"
      # Even an empty folder would hide the mirrors for all registries.
      rmdir --ignore-fail-on-non-empty "${hosts%/*}"
    fi
  done
  put_files "$1" "$root"
}

# adopt_mirrors [ROOT]: brings the mirrors that a template had elsewhere into the folder, where it has none for their
# registry. In: MOVED_MIRRORS, FORMER_FOLDERS.
adopt_mirrors() {
  local root=${1:-} folder registry path content
  while read -r folder; do
    [[ $folder ]] || continue
    for registry in "$folder"/*/; do
      path=$root$MIRRORS/$(basename "$registry")
      [[ ! -d $registry || -e $path ]] || { mkdir -p "$root$MIRRORS" && cp -rpL "$registry" "$path"; }
    done
  done <<<"$FORMER_FOLDERS"
  while read -r path content; do
    [[ -z $path || -e $root$path ]] || put_files "$path $content" "$root"
  done <<<"$MOVED_MIRRORS"
}

# Where containerd keeps images and containers.
images_folder() {
  local folder
  folder=$(sed -nE "/^\s*\[/q; s/^\s*root\s*=\s*[\"']([^\"']+).*/\1/p" "$CONTAINERD_TOML" 2>/dev/null) || true
  echo "${folder:-/var/lib/containerd}"
}
