# shellcheck shell=bash
# Gives a new node what it needs to reach software. In: FILES.
# Uses: site
exclusive
install -d -m 700 /etc/drover
put_files "$FILES"
trust_site_cas
has curl || install_packages curl ca-certificates
