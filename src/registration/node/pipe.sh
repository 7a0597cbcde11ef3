# shellcheck shell=bash
# pipe.sh ADDRESS PORT: joins stdin and stdout to that port, until either side ends.
exec 3<>"/dev/tcp/$1/$2" || exit
cat <&3 &
cat <&0 >&3 &
wait -n
jobs -p | xargs -r kill 2>/dev/null || true
