# shellcheck shell=bash
# Records what has been applied. In: MARKS, a "key value" a line. A key alone takes its mark away.
while read -r key value; do
  if [[ $value ]]; then mark "$key" "$value"; else unmark "$key"; fi
done <<<"$MARKS"
