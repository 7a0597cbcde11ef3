# shellcheck shell=bash
# Restarts the kubelet. In: FILES; REWRITE to make its configuration anew; RENEW for a new serving
# certificate; BOOTSTRAP, a kubeconfig with a token, when its client certificate has expired.
exclusive
put_files "$FILES"
if [[ $RENEW ]]; then rm -f /var/lib/kubelet/pki/kubelet.{crt,key}; fi
if [[ $BOOTSTRAP ]]; then
  trap 'rm -f /etc/kubernetes/bootstrap-kubelet.conf' EXIT
  (umask 077 && put /etc/kubernetes/bootstrap-kubelet.conf <<<"$BOOTSTRAP") || true
  systemctl restart kubelet
  within 120 openssl x509 -checkend 3600 -noout -in /var/lib/kubelet/pki/kubelet-client-current.pem >/dev/null 2>&1 ||
    die_with_kubelet_log "The kubelet got no new client certificate."
fi
if [[ $REWRITE ]]; then
  unmark kubelet
  quietly kubeadm upgrade node phase kubelet-config --patches /etc/drover/patches
fi
systemctl restart kubelet
within 90 answers http://127.0.0.1:10248/healthz || die_with_kubelet_log "The kubelet did not start. Check the kubelet settings."
