# shellcheck shell=bash
# Waits until keepalived holds the endpoint here. In: ENDPOINT.
holds() { [[ $(ip -o -4 address show to "$ENDPOINT") ]]; }
within 60 holds || die "keepalived did not take $ENDPOINT: $(journalctl -q -u keepalived -o cat -n 8)"
