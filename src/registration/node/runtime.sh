# shellcheck shell=bash
# Gives containerd what it reads at its start, and restarts it if that has changed. In: FILES; MARK for when it is
# done, whose part before the dash stands for the proxy and the CAs; UNDO to end an unfinished trial instead.
# Uses: containerd site last-good
exclusive

# containerd runs on when its CRI plugin refuses the configuration.
is_well() { [[ $(timeout 10 ctr plugins ls 2>/dev/null | awk '$2 == "cri" { print $NF }') == ok ]]; }

restart_containerd() {
  local since
  since=$(date +%s)
  systemctl daemon-reload
  timeout 120 systemctl restart containerd 2>/dev/null && within 20 is_well && return
  journalctl -q -u containerd --since "@$since" -o cat --no-pager | grep -v level=info | tail -n 4 | cut -c1-400 >&2 || true
  return 1
}

change() {
  put_files "$FILES"
  # The unit's drop-in only names the proxy's file, so it counts only with a proxy.
  [[ $CHANGED != */etc/drover/* ]] || restart=1
  [[ $CHANGED != */systemd/* ]] || systemctl daemon-reload
  trust_site_cas
  if [[ $config != "$(cat "$CONTAINERD_TOML" 2>/dev/null)" ]]; then
    put "$CONTAINERD_TOML" <<<"$config"
    restart=1
  fi
  [[ -z $restart ]] || restart_containerd || die "containerd did not start. Check imageRepository, proxy and caCertificates."
  systemctl is-enabled -q containerd || systemctl enable -q --no-reload containerd
}

go_back() { put_back && trust_site_cas && restart_containerd; }

[[ -z $UNDO ]] || undo_and_exit runtime
config=$(wanted_config)
if is_templates_config && [[ ! -e $TEMPLATE_TOML ]]; then put "$TEMPLATE_TOML" <<<"$(template_config)"; fi

# The files may be in place and not yet read: a new node gets them early, and a run may have been cut off.
former=$(marked runtime)
restart=
if [[ -d $LAST_GOOD/runtime ]] || ! is_well; then restart=1; fi
if [[ ${former%-*} != "${MARK%-*}" ]] && [[ $former || -s /etc/drover/proxy.env || -s /etc/drover/site-ca.crt ]]; then restart=1; fi

mapfile -t paths < <(cut -d' ' -f1 <<<"$FILES")
run_trial runtime runtime "$CONTAINERD_TOML" "${paths[@]}"
mark runtime "$MARK"
