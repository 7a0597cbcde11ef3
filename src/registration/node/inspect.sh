# shellcheck shell=bash
# Prints what is known of this node, a "key value" a line. In: ADDRESS.
for file in "$APPLIED"/*; do
  [[ ! -f $file ]] || echo "applied.${file##*/} $(<"$file")"
done
echo "bootId $(</proc/sys/kernel/random/boot_id)"
echo "machineId $(</etc/machine-id)"
echo "memoryKiB $(awk '$1 == "MemTotal:" { print $2 }' /proc/meminfo)"
echo "interface $(ip -o -4 address show to "$ADDRESS" | awk '{ print $2; exit }')"

# openssl would spend most of its time on reading the trust store.
expired() { [[ -e $1 ]] && ! SSL_CERT_FILE=/dev/null openssl x509 -checkend 60 -noout -in "$1" >/dev/null; }
pki=/etc/kubernetes/pki
if expired $pki/apiserver.crt || expired $pki/etcd/peer.crt; then echo "controlPlaneExpired yes"; fi
if expired /var/lib/kubelet/pki/kubelet-client-current.pem; then echo "kubeletExpired yes"; fi
if [[ -e $pki/apiserver.crt ]] && answers https://127.0.0.1:6443/readyz; then
  echo "apiReady yes"
  echo "dataId $(served_data)"
fi
manifest=/etc/kubernetes/manifests/etcd.yaml
[[ ! -e $manifest ]] || echo "etcdFolder $(sed -n 's/^ *- --data-dir=//p' $manifest | tail -n 1)"
[[ ! -e $pki/ca.crt ]] || echo "ca $(base64 -w0 $pki/ca.crt)"
