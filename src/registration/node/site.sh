# shellcheck shell=bash
# Gives a new node what it needs to reach software. In: FILES, BOOT_SECONDS.
# Uses: site
exclusive
within "$BOOT_SECONDS" test -e /run/cloud-init/result.json ||
  die "cloud-init has not finished. Its log ends: $(tail -n 10 /var/log/cloud-init-output.log)"
install -d -m 700 /etc/drover
put_files "$FILES"
trust_site_cas
has curl || install_packages curl ca-certificates
