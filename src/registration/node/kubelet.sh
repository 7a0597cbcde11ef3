# shellcheck shell=bash
# Restarts the kubelet. In: FILES and MARK, to make its configuration anew; RENEW for a new serving certificate;
# BOOTSTRAP, a kubeconfig with a token, when its client certificate has expired; STEADY_SECONDS, for which it must
# stay up; UNDO to end an unfinished trial instead. Prints "defaults" if the API could not be asked for the cluster's
# base configuration.
# Uses: last-good kubelet-config
exclusive
config=/var/lib/kubelet/config.yaml
unit() { systemctl show --value --property "$1" kubelet; }
is_well() { answers http://127.0.0.1:10248/healthz; }

# The kubelet answers before it has set up its cgroups and shared out its CPUs, which it may still fail at. It has got that
# far once it has written which pod has which CPUs.
stays_up() {
  local process deadline=$((SECONDS + 90)) limit=$(($(unit NRestarts) + 2))
  while ((SECONDS < deadline && $(unit NRestarts) < limit)); do
    process=$(unit MainPID)
    if is_well && [[ -e /var/lib/kubelet/cpu_manager_state ]] && sleep "$STEADY_SECONDS" && [[ $(unit MainPID) == "$process" ]]; then return; fi
    sleep 0.3
  done
  return 1
}

restart_kubelet() {
  local since log
  since=$(date +%s)
  systemctl restart kubelet && stays_up && return
  log=$(journalctl -q -u kubelet --since "@$since" -o cat --no-pager)
  { grep -E 'command failed|Failed to start|^F[0-9]{4}|^panic' <<<"$log" || tail -n 6 <<<"$log"; } | tail -n 6 | cut -c1-400 >&2
  return 1
}

# A kubelet does not start if it finds CPUs or memory shared out under another policy, or of a machine of another size.
restart_with_new_settings() {
  systemctl stop kubelet
  rm -f /var/lib/kubelet/{cpu,memory}_manager_state
  restart_kubelet
}

go_back() { put_back && restart_with_new_settings; }

# kubeadm reads the base configuration from the API. With that down, its own defaults stand in.
write_config() (
  make_scratch
  server=$(awk '$1 == "server:" { print $2 }' /etc/kubernetes/admin.conf 2>/dev/null || awk '$1 == "server:" { print $2 }' /etc/kubernetes/kubelet.conf)
  if within 5 answers "$server/readyz"; then
    # From 1.35 kubeadm names its backup by the second, and fails if an upgrade has just made one of that name.
    [ ! -e "/etc/kubernetes/tmp/kubeadm-kubelet-config-$(date +%F-%H-%M-%S)" ] || sleep 1
    quietly kubeadm upgrade node phase kubelet-config --patches /etc/drover/patches ||
      die "kubeadm can't make the kubelet's configuration. Check the kubelet settings."
  else
    render_kubelet_config "$SCRATCH" /etc/drover/patches
    put $config <"$SCRATCH/config.yaml" || true
    echo defaults
  fi
)

change() {
  put_files "$FILES"
  # kubeadm leaves the kubelet's settings readable by all, and one of them may be a secret.
  chmod o= /var/lib/kubelet
  write_config
  restart_with_new_settings || die "The kubelet did not start with its new settings."
}

[[ -z $UNDO ]] || undo_and_exit kubelet
if [[ $BOOTSTRAP ]]; then (
  trap 'rm -f /etc/kubernetes/bootstrap-kubelet.conf' EXIT
  (umask 077 && put /etc/kubernetes/bootstrap-kubelet.conf <<<"$BOOTSTRAP") || true
  systemctl restart kubelet
  within 120 openssl x509 -checkend 3600 -noout -in /var/lib/kubelet/pki/kubelet-client-current.pem >/dev/null 2>&1 ||
    die_with_kubelet_log "The kubelet got no new client certificate."
); fi
if [[ $RENEW ]]; then rm -f /var/lib/kubelet/pki/kubelet.{crt,key}; fi
if [[ -z $MARK ]]; then
  restart_kubelet || die "The kubelet did not start. See journalctl -u kubelet on the node."
  exit 0
fi

mapfile -t paths < <(cut -d' ' -f1 <<<"$FILES")
run_trial kubelet kubelet $config /var/lib/kubelet/{kubeadm-flags.env,instance-config.yaml} "${paths[@]}"
mark kubelet "$MARK"
