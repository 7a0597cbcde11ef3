# shellcheck shell=bash
# Runs the program in the folder AGENT as its timer would. In: COMMAND.
[[ -e $AGENT/main.py ]] || die "It has no backups set up. Run up."
# shellcheck source=/dev/null
[[ ! -s $PROXY_FILE ]] || { set -a && . "$PROXY_FILE"; }
python3 -B "$AGENT/main.py" "$COMMAND"
