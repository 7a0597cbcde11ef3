# shellcheck shell=bash
# Prints what `drover status` asks of this node, a "key value" a line. A certificate's end is in seconds since 1970.
# In: ENDPOINT, if the masters share one; DNS_ADDRESS and DNS_DOMAIN, the cluster's DNS Service and domain;
# DNS_SECONDS, to wait for its answer.
export TZ=UTC

kubelet=/var/lib/kubelet/pki
serving=$kubelet/kubelet-server-current.pem
[[ -e $serving ]] && grep -qs '^serverTLSBootstrap: true' /var/lib/kubelet/config.yaml || serving=$kubelet/kubelet.crt
for file in /etc/kubernetes/pki/{,etcd/}*.crt $kubelet/kubelet-client-current.pem "$serving"; do
  [[ -f $file ]] || continue
  end=$(openssl x509 -noout -enddate -in "$file") && echo "kubernetes $(date -d "${end#*=}" +%s)"
done

for file in $(sshd -T 2>/dev/null | awk '$1 == "hostcertificate" { print $2 }'); do
  end=$(ssh-keygen -L -f "$file" | awk '$1 == "Valid:" && $4 == "to" { print $5 }')
  [[ -z $end ]] || echo "ssh $(date -d "$end" +%s)"
done

[[ $(marked joined) ]] || exit 0
for service in containerd kubelet; do
  systemctl is-active -q $service || echo "stopped $service"
done
[[ -z $ENDPOINT || -z $(ip -o address show to "$ENDPOINT") ]] || echo "holdsEndpoint yes"
if [[ -e /run/flannel/subnet.env ]]; then
  ip -o -4 address show | awk '$2 == "cni0" { print "bridge", $4 }'
  ip -4 route show | awk '$2 == "via" { print "route", $1, "via", $3 }'
fi

# The system's own resolver asks, in a mount namespace where it has a pod's resolv.conf.
resolves() {
  # shellcheck disable=SC2016 # the inner shell expands it
  unshare --mount sh -c 'mount --bind "$1" /etc && getent -s dns ahostsv4 "$2"' sh "$SCRATCH" "kubernetes.default.svc.$DNS_DOMAIN." >/dev/null
}
[[ $DNS_ADDRESS ]] || exit 0
make_scratch
printf 'nameserver %s\noptions timeout:2 attempts:1\n' "$DNS_ADDRESS" >"$SCRATCH/resolv.conf"
within "$DNS_SECONDS" resolves || resolves || echo "dns fails"
