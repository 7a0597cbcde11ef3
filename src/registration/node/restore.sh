# shellcheck shell=bash
# Lays a backup's keys and data where kubeadm init will find them. In: FILES, ARCHIVE, NAME, ADDRESS,
# ETCD_FOLDER; REVISION, which lies above any that the cluster has ever served.
exclusive
refuse_other_data "$ETCD_FOLDER"
put_files "$FILES"
work=$(mktemp -d -p /var/lib/drover)
trap 'rm -rf "$work" "$ARCHIVE"' EXIT
tar -xzf "$ARCHIVE" -C "$work" snapshot.db
tar -xzf "$ARCHIVE" -C /etc/kubernetes pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} pki/sa.{key,pub} pki/encryption.yaml

config=(--config /etc/drover/kubeadm.yaml)
image=$(kubeadm config images list "${config[@]}" | grep '/etcd:')
[[ $(ctr -n k8s.io images ls -q "name==$image") ]] || quietly kubeadm config images pull "${config[@]}"

# Some images of etcd 3.5 have no etcdutl, and their etcdctl can still restore.
tool=etcdutl
in_image "$image" "$work" etcdutl version >/dev/null 2>&1 || tool=etcdctl
# The revision jumps and is marked compacted, so that every watcher lists again. etcd takes only the jump's length.
taken=$(in_image "$image" "$work" $tool snapshot status --write-out json "$work/snapshot.db" | sed -nE 's/.*"revision":([0-9]+).*/\1/p')
jump=$((REVISION > taken ? REVISION - taken : 1000000000))
peer=https://$ADDRESS:2380
quietly in_image "$image" "$work" $tool snapshot restore "$work/snapshot.db" --data-dir "$work/data" \
  --name "$NAME" --initial-cluster "$NAME=$peer" --initial-advertise-peer-urls "$peer" \
  --initial-cluster-token "restore-$(date +%s)" --bump-revision $jump --mark-compacted
install -d -m 700 "$ETCD_FOLDER"
mv "$work/data/member" "$ETCD_FOLDER/"
