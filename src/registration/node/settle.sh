# shellcheck shell=bash
# Waits for cloud-init's end. Prints "reboots" if it has asked for a reboot, which is then under way. In: BOOT_SECONDS.
within "$BOOT_SECONDS" test -e /run/cloud-init/result.json ||
  die "cloud-init has not finished. Its log ends: $(tail -n 10 /var/log/cloud-init-output.log)"

# Its module power_state acts in a process that outlives it.
has_ended() { ! pidof -x cloud-init >/dev/null; }
within 60 has_ended || true

is_rebooting() {
  # A reboot that is set for later would come in the middle of the join.
  if grep -qs '^MODE=reboot' /run/systemd/shutdown/scheduled; then
    systemctl reboot || true
    return
  fi
  [[ $(systemctl is-system-running) == stopping ||
    $(busctl --auto-start=no get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
      PreparingForShutdown 2>/dev/null) == "b true" ]]
}

# One look can miss a reboot that is just beginning. So it is watched for if power_state has acted in this boot, though
# its condition may yet say no.
seconds=$(awk '/running .init/ { s = 0 } /will execute: / { s = 30 } END { print s + 0 }' /var/log/cloud-init.log) || seconds=0
if within "$seconds" is_rebooting; then echo reboots; fi
