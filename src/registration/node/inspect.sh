# shellcheck shell=bash
# Prints what is known of this node, a "key value" a line. In: ADDRESS.
# Uses: containerd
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
manifests=(/etc/kubernetes/manifests/kube-{apiserver,controller-manager,scheduler}.yaml)
# To sort, a release candidate comes before its release only with a tilde.
echo "controlPlaneVersion $(sed -nE 's/^ *image: .*:v([0-9]+\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?)$/\1/p' "${manifests[@]}" 2>/dev/null |
  tr - '~' | sort -V | tail -n 1 | tr '~' -)"
config=/etc/drover/kubeadm.yaml
[[ ! -e $config ]] || echo "certSANs $(tr -d ' \n' <$config | sed -nE 's/.*"apiServer":\{"certSANs":(\[[^]]*\]).*/\1/p')"
echo "onTrial $(find "$LAST_GOOD" -mindepth 1 -maxdepth 1 -name '[a-z]*' -printf '%f ' 2>/dev/null)"

if grep -qsE "^\s*config_path\s*=.*$MIRRORS" "$CONTAINERD_TOML"; then echo "readsMirrors yes"; fi
