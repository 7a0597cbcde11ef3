# shellcheck shell=bash
# Keeps the system's automatic updates from restarting containerd or the kubelet, and from dropping the cluster's routes
# and addresses.
exclusive
packages=(containerd containerd.io runc kubeadm kubelet kubectl kubernetes-cni)

if has apt-mark; then
  # dpkg-query fails if any of them is unknown, and still lists the others.
  # shellcheck disable=SC2016 # dpkg-query expands these
  mapfile -t loose < <(dpkg-query -W -f '${Package} ${Status}\n' "${packages[@]}" 2>/dev/null |
    awk '$2 == "install" && $4 == "installed" { print $1 }')
  ((${#loose[@]} == 0)) || within 300 apt-mark hold "${loose[@]}" >/dev/null 2>&1 ||
    die "apt-mark can't hold ${loose[*]}. Wait for the package manager to finish, and run up again."
elif [[ -e /etc/dnf/dnf.conf ]] && ! grep -q "${packages[*]}" /etc/dnf/dnf.conf; then
  # A second line of the same key would take the place of the first.
  if grep -qE '^exclude(pkgs)?\s*=' /etc/dnf/dnf.conf; then
    sed -Ei "s/^exclude(pkgs)?\s*=.*/& ${packages[*]}/" /etc/dnf/dnf.conf
  else
    sed -i "/^\[main\]/a excludepkgs=${packages[*]}" /etc/dnf/dnf.conf
  fi
fi

# needrestart restarts every service whose libraries an update has replaced.
# shellcheck disable=SC2016 # it is Perl
put /etc/needrestart/conf.d/drover.conf <<<'$nrconf{override_rc}{qr(^(containerd|kubelet))} = 0;' || true

# When it restarts, systemd-networkd removes what it has not set itself: the routes to pods, and the endpoint's address.
printf '[Network]\nManageForeignRoutes=no\nManageForeignRoutingPolicyRules=no\nManageForeignNextHops=no\n' |
  put /etc/systemd/networkd.conf.d/drover.conf || true
while read -r file; do
  printf '[Network]\nKeepConfiguration=static\n' | put "/etc/systemd/network/${file##*/}.d/drover.conf" || true
done < <(sed -n 's/^NETWORK_FILE=//p' /run/systemd/netif/links/* 2>/dev/null | tr -d '"')
