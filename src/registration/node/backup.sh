# shellcheck shell=bash
# Writes an etcd snapshot, the PKI and a manifest to TARGET, a tar.gz. In: TARGET, MANIFEST.
umask 077
mkdir -p "${TARGET%/*}"
work=$(mktemp -d -p /var/lib/drover)
trap 'rm -rf "$work"' EXIT
image=$(awk '$1 == "image:" { print $2 }' /etc/kubernetes/manifests/etcd.yaml)
pki=/etc/kubernetes/pki/etcd
quietly in_image "$image" "$work" etcdctl --endpoints https://127.0.0.1:2379 --cacert $pki/ca.crt \
  --cert $pki/healthcheck-client.crt --key $pki/healthcheck-client.key snapshot save "$work/snapshot.db"
echo "$MANIFEST" >"$work/manifest.json"
tar -czf "$work/archive" -C "$work" manifest.json snapshot.db -C /etc/kubernetes pki
mv "$work/archive" "$TARGET"
