# shellcheck shell=bash
# Stops a drained node for good, so that it can't register itself again or serve stale data.
exclusive
unmark joined
systemctl disable -q --now keepalived 2>/dev/null || true
has ctr || exit 0
systemctl stop kubelet
rm -f /etc/kubernetes/manifests/* /etc/kubernetes/kubelet.conf
for name in kube-controller-manager kube-scheduler kube-apiserver etcd; do
  task=$(task_of $name)
  [[ -z $task ]] || ctr -n k8s.io tasks kill --signal KILL "$task" || true
done
