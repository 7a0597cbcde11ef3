# shellcheck shell=bash
# Prints the keys and files that all masters share, as a tar.gz in base64.
tar -cz -C /etc/kubernetes drover pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} pki/sa.{key,pub} pki/encryption.yaml | base64 -w0
