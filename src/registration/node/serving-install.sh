# shellcheck shell=bash
# Puts CERTIFICATE in place at STEM, with the key that serving-key.sh made. In: OWNER; IS_REQUESTED, for a kubelet with
# serverTLSBootstrap, which wants both in one file behind a link.
chown "$OWNER" "$STEM.next"
put "$STEM.crt" <<<"$CERTIFICATE" || true
mv "$STEM.next" "$STEM.key"
[[ $IS_REQUESTED ]] || exit 0
umask 077
cat "$STEM".{crt,key} | put "$STEM-server-drover.pem" || true
ln -sf "$STEM-server-drover.pem" "$STEM-server-current.pem"
