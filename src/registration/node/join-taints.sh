# shellcheck shell=bash
# Prints the taints that the kubelet gives a Node which it makes, one on a line. In: FORGET, to have it give none instead.
[[ -z $FORGET ]] || forget_join_taints
sed -nE 's/.*--register-with-taints=([^ "]*).*/\1/p' /var/lib/kubelet/kubeadm-flags.env | tr , '\n'
