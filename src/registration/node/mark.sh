# shellcheck shell=bash
# Records what has been applied. In: MARKS, a "key value" a line.
while read -r key value; do mark "$key" "$value"; done <<<"$MARKS"
