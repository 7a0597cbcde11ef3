# shellcheck shell=bash
# Prints what bears on an upgrade of this node, a "key value" a line. In: ETCD_FOLDER on a master.
# Uses: containerd
echo "clock $(date +%s)"
if containerd_is_well; then echo "runtime ok"; fi
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then echo "cgroups v2"; else echo "cgroups v1"; fi
[[ ! -d $ETCD_FOLDER ]] || echo "etcdMiB $(du -sm "$ETCD_FOLDER" | cut -f1)"
for folder in "$(images_folder)" /var/lib /usr/local /etc/kubernetes; do
  [[ ! -d $folder ]] || echo "freeMiB.$folder $(df -m --output=avail "$folder" | tail -n 1 | tr -d ' ')"
done
