# shellcheck shell=bash
# Sets containerd's registry mirrors and logins, which it reads at every pull. In: FILES; LOGIN_ONLY, the registries that
# have a login and no mirrors of their own; MARK for when it is done.
# Uses: containerd
exclusive
for registry in $LOGIN_ONLY; do
  [[ -z $(ls -A "$MIRRORS/$registry" 2>/dev/null) ]] || grep -qs '^# Written by drover' "$MIRRORS/$registry/hosts.toml" ||
    die "The template has settings in $MIRRORS/$registry, which a login would replace." \
      "Put its CA in caCertificates, and list the registry in registryMirrors, with its mirrors or with []."
done
unmark mirrors
put_mirrors "$FILES"
mark mirrors "$MARK"
