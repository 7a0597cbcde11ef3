# shellcheck shell=bash
# Makes a key beside STEM.key, and prints its public half.
mkdir -p "${STEM%/*}"
umask 077
quietly openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$STEM.next"
openssl pkey -pubout -in "$STEM.next"
