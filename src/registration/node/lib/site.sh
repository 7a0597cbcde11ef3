# shellcheck shell=bash
# The site's proxy and private CAs.

# Makes the system trust /etc/drover/site-ca.crt.
trust_site_cas() {
  local anchors=/usr/local/share/ca-certificates update=update-ca-certificates
  has "$update" || anchors=/etc/pki/ca-trust/source/anchors update=update-ca-trust
  [[ -s /etc/drover/site-ca.crt || -e $anchors/drover.crt ]] || return 0
  touch /etc/drover/site-ca.crt
  if put "$anchors/drover.crt" </etc/drover/site-ca.crt; then unmark site-cas; fi
  [[ $(marked site-cas) ]] || { quietly "$update" && mark site-cas yes; }
}

# borrow_site FOLDER: this script's downloads use the stack file's proxy and CAs, which the node may not
# have yet. In: PROXY and SITE_CAS, the contents of the two files.
borrow_site() {
  PROXY_FILE=$1/proxy.env
  printf %s "$PROXY" >"$PROXY_FILE"
  [[ $SITE_CAS ]] || return 0
  cat /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt >"$1/cas.crt" 2>/dev/null || true
  echo "$SITE_CAS" >>"$1/cas.crt"
  export SSL_CERT_FILE=$1/cas.crt CURL_CA_BUNDLE=$1/cas.crt
}
