# shellcheck shell=bash
# Has Vault sign this node's own host key, swaps it in, and sets the user CAs. Prints the public key.
# In: FQDN, USER_CAS, SIGN_URL, TTL, TOKEN, NAMESPACE, VAULT_CA, PATIENCE_SECONDS, KEY_TYPE.
exclusive
folder=/etc/ssh/drover
key=$folder/host_key
if [[ ! -s $key.pub ]]; then
  rm -f "$key"
  ssh-keygen -q -t "$KEY_TYPE" -N '' -C '' -f "$key"
fi
public=$(cut -d' ' -f1,2 "$key.pub")

# A standby redirects to the active node. The token never follows from HTTPS to HTTP.
options=(-sS --noproxy '*' --connect-timeout 10 -m 30 --location --proto-redir "=https,${SIGN_URL%%:*}" --write-out '\n%{http_code}')
if [[ $VAULT_CA ]]; then
  put "$folder/vault-ca.crt" <<<"$VAULT_CA" || true
  options+=(--cacert "$folder/vault-ca.crt")
fi
[[ -z $NAMESPACE ]] || options+=(-H "X-Vault-Namespace: $NAMESPACE")
request=$(printf '{"cert_type":"host","public_key":"%s","valid_principals":"%s","ttl":"%ss"}' "$public" "$FQDN" "$TTL")

# An election takes many seconds, and a standby may not know the token yet. Any other answer is final, as it
# may have cost one of the token's few uses.
deadline=$((SECONDS + PATIENCE_SECONDS))
while :; do
  answer=$(printf 'X-Vault-Token: %s\n' "$TOKEN" | curl "${options[@]}" -H @- -d "$request" "$SIGN_URL" 2>&1) && reached=yes || reached=
  [[ -z $reached || ${answer##*$'\n'} =~ ^(412|429|50[234])$ || $answer == *"node not active"* ]] || break
  ((SECONDS < deadline)) || break
  sleep 2
done
answer=${answer%$'\n'*}
[[ $reached ]] || die "This node can't reach Vault at $SIGN_URL. Nodes need that to have their host keys signed. $answer"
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
