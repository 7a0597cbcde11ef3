# shellcheck shell=bash
# Has Vault sign this node's own host key, swaps it in, and sets the user CAs. Prints the public key.
# In: FQDN, USER_CAS, SIGN_URL, TTL, TOKEN, NAMESPACE, VAULT_CA.
exclusive
folder=/etc/ssh/drover
key=$folder/host_key
if [[ ! -s $key.pub ]]; then
  rm -f "$key"
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$key"
fi
public=$(cut -d' ' -f1,2 "$key.pub")

options=(-sS --noproxy '*' -m 30)
if [[ $VAULT_CA ]]; then
  put "$folder/vault-ca.crt" <<<"$VAULT_CA" || true
  options+=(--cacert "$folder/vault-ca.crt")
fi
[[ -z $NAMESPACE ]] || options+=(-H "X-Vault-Namespace: $NAMESPACE")
request=$(printf '{"cert_type":"host","public_key":"%s","valid_principals":"%s","ttl":"%ss"}' "$public" "$FQDN" "$TTL")
answer=$(printf 'X-Vault-Token: %s\n' "$TOKEN" | curl "${options[@]}" -H @- -d "$request" "$SIGN_URL") ||
  die "This node can't reach Vault at $SIGN_URL. Nodes need that to have their host keys signed."
certificate=$(sed -n 's/.*"signed_key":"\([^"\\]*\).*/\1/p' <<<"$answer")
[[ $certificate ]] || die "Vault did not sign the host key: $answer"

put "$key-cert.pub" <<<"$certificate" || true
put "$folder/user_ca.pub" <<<"$USER_CAS" || true
printf 'HostKey %s\nHostCertificate %s\n' "$key" "$key-cert.pub" |
  put /etc/ssh/sshd_config.d/00-drover-host-key.conf || true
sshd -t
rm -f /etc/ssh/sshd_config.d/01-drover-first-contact.conf "$folder/first_contact_key"
systemctl try-reload-or-restart ssh.service 2>/dev/null || systemctl try-reload-or-restart sshd.service
echo "$public"
