# shellcheck shell=bash
# Calls etcd's HTTP gateway as this master. In: URL, and BODY for a POST.
pki=/etc/kubernetes/pki/etcd
options=(-sS --noproxy '*' --connect-timeout 3 -m 10 --cacert "$pki/ca.crt" --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key")
[[ -z $BODY ]] || options+=(-d "$BODY")
curl "${options[@]}" "$URL"
