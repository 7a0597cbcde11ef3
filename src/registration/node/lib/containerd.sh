# shellcheck shell=bash
# Reads and edits containerd's configuration. A template's own stays if it is fit for kubeadm, and drover
# sets two keys in it: the sandbox image, and the folder of the registry mirrors.
CONTAINERD_TOML=/etc/containerd/config.toml
TEMPLATE_TOML=/etc/drover/containerd-template.toml
MIRRORS=/etc/containerd/certs.d

is_templates_config() {
  ! grep -qs '^# Written by drover' $CONTAINERD_TOML && grep -qsE '^\s*SystemdCgroup\s*=\s*true' $CONTAINERD_TOML
}

# place_of sandbox|mirrors: the table and the key, which differ with the version of the file's format.
place_of() {
  case $(sed -nE 's/^\s*version\s*=\s*([0-9]+).*/\1/p' $CONTAINERD_TOML 2>/dev/null | head -n 1)-$1 in
    -sandbox | 1-sandbox) echo 'plugins.cri sandbox_image' ;;
    -mirrors | 1-mirrors) echo 'plugins.cri.registry config_path' ;;
    2-sandbox) echo 'plugins."io.containerd.grpc.v1.cri" sandbox_image' ;;
    2-mirrors) echo 'plugins."io.containerd.grpc.v1.cri".registry config_path' ;;
    *-sandbox) echo 'plugins."io.containerd.cri.v1.images".pinned_images sandbox' ;;
    *-mirrors) echo 'plugins."io.containerd.cri.v1.images".registry config_path' ;;
  esac
}

# shellcheck disable=SC2016 # awk expands these
FIND_KEY='
  function bare(text) { sub(/#.*/, "", text); gsub(/[]["\047 \t\r]/, "", text); return text }
  BEGIN { split(place, part, " "); table = part[1]; key = part[2] }
  { isHeader = /^[ \t]*\[/; if (isHeader) inTable = bare($0) == bare(table); isKey = inTable && $0 ~ "^[ \t]*" key "[ \t]*=" }'

# setting sandbox|mirrors: its value in the configuration on stdin.
setting() { awk -v place="$(place_of "$1")" "$FIND_KEY"' isKey { sub(/^[^=]*=/, ""); print bare($0) }'; }

# with_setting sandbox|mirrors VALUE: the configuration on stdin, with that value. An empty one takes the key out.
with_setting() {
  local config
  config=$(cat)
  if [[ $(setting "$1" <<<"$config") == "$2" ]]; then
    echo "$config"
    return
  fi
  awk -v place="$(place_of "$1")" -v value="$2" "$FIND_KEY"'
    function set() { if (value != "") print key " = \"" value "\""; isSet = 1 }
    !isKey { print }
    isHeader && inTable { set() }
    END { if (!isSet) { print "[" table "]"; set() } }' <<<"$config"
}

# The release of format 1 edited a template's sandbox image and kept no copy. Its edit is known by the
# tag, and by the kube-proxy image that came from the same imageRepository.
has_uncopied_edit() {
  local image
  image=$(setting sandbox <$CONTAINERD_TOML)
  [[ ! -e $TEMPLATE_TOML && $(marked runtime) && $image == */pause:3.10 && $image != registry.k8s.io/pause:* ]] &&
    [[ $(timeout 10 ctr -n k8s.io images ls -q 2>/dev/null) == *"${image%/*}/kube-proxy:"* ]]
}

# The template's configuration as it was before drover edited it.
template_config() {
  if [[ -e $TEMPLATE_TOML ]]; then
    cat $TEMPLATE_TOML
  elif has_uncopied_edit; then
    with_setting sandbox registry.k8s.io/pause:3.10 <$CONTAINERD_TOML
  else
    cat $CONTAINERD_TOML
  fi
}

# Prints the configuration that this node should have. In: CONTAINERD_CONFIG, drover's own; PAUSE_IMAGE, where
# there is an imageRepository; HAS_MIRRORS.
wanted_config() {
  local folder
  if ! is_templates_config; then
    echo "$CONTAINERD_CONFIG"
    return
  fi
  folder=$(setting mirrors <$CONTAINERD_TOML)
  # containerd refuses the folder beside the older way to name mirrors and their CAs.
  grep -qE '^\s*\[.*\.registry\.(mirrors\.|configs\..*\.tls)' $CONTAINERD_TOML || folder=${folder:-$MIRRORS}
  [[ -z $HAS_MIRRORS || $folder == *$MIRRORS* ]] ||
    die "$CONTAINERD_TOML has registry settings of its own, so registryMirrors would be ignored. Set its registry config_path to $MIRRORS in the template."
  with_setting sandbox "${PAUSE_IMAGE:-$(template_config | setting sandbox)}" <$CONTAINERD_TOML | with_setting mirrors "$folder"
}

# put_mirrors FILES [ROOT]: mirrors that are no longer listed go. A template's own stay.
put_mirrors() {
  local root=${2:-} hosts
  for hosts in "$root$MIRRORS"/*/hosts.toml; do
    if grep -qs '^# Written by drover' "$hosts" && [[ $1 != *"${hosts#"$root"} "* ]]; then rm "$hosts"; fi
  done
  put_files "$1" "$root"
}
