#!/bin/sh
# language-host.sh HOST ARGUMENT...: this old language host ignores `runtime.options` in Pulumi.yaml, and takes a flag.
host=$1
shift
project=$PWD
while [ -n "$project" ] && [ ! -f "$project/Pulumi.yaml" ]; do project=${project%/*}; done
if grep -Eqs '"?typescript"?: *false' "$project/Pulumi.yaml"; then
  exec "$host" -typescript=false "$@"
fi
exec "$host" "$@"
