# shellcheck shell=bash
# Prints the taints that the kubelet gives a Node which it makes, parted by commas. In: SET, to make them TAINTS first.
flags=/var/lib/kubelet/kubeadm-flags.env
if [[ $SET ]]; then
  sed -Ei -e 's/ ?--register-with-taints=[^ "]*//' -e "s|\"\$|${TAINTS:+ --register-with-taints=$TAINTS}\"|" $flags
fi
sed -nE 's/.*--register-with-taints=([^ "]*).*/\1/p' $flags
