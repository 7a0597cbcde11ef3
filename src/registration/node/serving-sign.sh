# shellcheck shell=bash
# On a master: prints a server's certificate from the cluster's CA. In: PUBLIC_KEY, SUBJECT, NAMES. Only the key comes from
# the node, so that it can claim no other name.
make_scratch
pki=/etc/kubernetes/pki
echo "$PUBLIC_KEY" >"$SCRATCH/key"
printf '%s\n' basicConstraints=critical,CA:FALSE keyUsage=critical,digitalSignature extendedKeyUsage=serverAuth \
  "subjectAltName=$NAMES" >"$SCRATCH/extensions"
quietly openssl req -new -key $pki/ca.key -subj "$SUBJECT" -out "$SCRATCH/request"
quietly openssl x509 -req -in "$SCRATCH/request" -force_pubkey "$SCRATCH/key" -CA $pki/ca.crt -CAkey $pki/ca.key \
  -set_serial "0x$(openssl rand -hex 15)" -days 365 -extfile "$SCRATCH/extensions" -out "$SCRATCH/certificate"
cat "$SCRATCH/certificate"
