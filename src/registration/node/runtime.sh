# shellcheck shell=bash
# Puts the staged programs in place, gives containerd what it reads at its start, and restarts it if any of that has
# changed. In: FILES; CONTAINERD_CONFIG; MARK for when it is done, whose part before the dash stands for the proxy and the
# CAs; UNDO to end an unfinished trial instead.
# Uses: download runtime-programs containerd site last-good
exclusive
programs=(/usr/local/bin/{containerd,containerd-shim-runc-v2,ctr} /usr/local/sbin/runc)

is_well() { containerd_is_well; }

restart_containerd() {
  local since
  since=$(date +%s)
  hash -r
  systemctl daemon-reload
  timeout 120 systemctl restart containerd 2>/dev/null && within 20 is_well && return
  journalctl -q -u containerd --since "@$since" -o cat --no-pager | grep -v level=info | tail -n 4 | cut -c1-400 >&2 || true
  return 1
}

runs_installed_version() {
  [[ $(ctr version | awk '$1 == "Version:" { version = $2 } END { print version }') == *"$(installed_version containerd)"* ]]
}

# put_programs FOLDER FILE...: a program that runs can't be written to, so each is swapped in whole.
put_programs() {
  local folder=$1 file
  shift
  mkdir -p "$folder"
  for file; do
    install -m 755 "$file" "$folder/.drover-new"
    mv -f "$folder/.drover-new" "$folder/${file##*/}"
  done
}

put_staged() {
  local name stage plugin
  while read -r name stage _; do
    case $name in
      containerd)
        # Its own version tells whether all three are in place, so it comes last.
        put_programs /usr/local/bin "$stage"/bin/{containerd-shim-runc-v2,ctr,containerd}
        restart=1
        ;;
      runc) put_programs /usr/local/sbin "$stage/runc" ;;
      cniPlugins)
        mark cni-plugins changing
        for plugin in "$stage"/*; do [[ ! -x $plugin ]] || put_programs /opt/cni/bin "$plugin"; done
        unmark cni-plugins
        ;;
    esac
  done < <(lacking_programs)
}

change() {
  put_files "$FILES"
  # The unit's drop-in only names the proxy's file, so it counts only with a proxy.
  [[ $CHANGED != */etc/drover/* && $CHANGED\  != */containerd.service\ * ]] || restart=1
  [[ $restart || $CHANGED != */systemd/* ]] || systemctl daemon-reload
  trust_site_cas
  put_staged
  adopt_mirrors
  if put "$CONTAINERD_TOML" <<<"$CONTAINERD_CONFIG"; then restart=1; fi
  [[ $restart ]] || runs_installed_version || restart=1
  [[ -z $restart ]] || restart_containerd ||
    die "containerd did not start. Check containerdVersion, imageRepository, proxy and caCertificates."
  runs_installed_version ||
    die "Another containerd runs than drover's. Take ExecStart out of the drop-ins that \`systemctl cat containerd\` shows."
  systemctl is-enabled -q containerd || systemctl enable -q --no-reload containerd
}

go_back() { put_back && trust_site_cas && restart_containerd; }

[[ -z $UNDO ]] || undo_and_exit runtime
# The rewritten file has lost its comments.
original=/etc/drover/containerd-template.toml
[[ -e $original || ! -e $CONTAINERD_TOML ]] || put $original <"$CONTAINERD_TOML"

# The files may be in place and not yet read: a new node gets them early, and a run may have been cut off.
former=$(marked runtime)
restart=
if [[ -d $LAST_GOOD/runtime ]] || ! is_well; then restart=1; fi
if [[ ${former%-*} != "${MARK%-*}" ]] && [[ $former || -s /etc/drover/proxy.env || -s /etc/drover/site-ca.crt ]]; then restart=1; fi

mapfile -t paths < <(cut -d' ' -f1 <<<"$FILES")
run_trial runtime runtime "$CONTAINERD_TOML" "${paths[@]}" "${programs[@]}"
mark runtime "$MARK"
rm -rf "${RUNTIME_STAGE:?}"/*
