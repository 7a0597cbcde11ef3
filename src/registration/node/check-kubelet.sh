# shellcheck shell=bash
# Checks that the kubelet of VERSION accepts its settings, beside the one that runs. In: VERSION, FILES.
# Uses: kubelet-config
make_scratch
use_staged "$VERSION"
patches=/etc/drover/patches
copy_under "$SCRATCH" $patches
put_files "$FILES" "$SCRATCH"
render_kubelet_config "$SCRATCH" "$SCRATCH$patches"

# The kubelet has no dry run. But right after it has validated its configuration, and before it touches the node,
# it ends over --exit-on-lock-contention with no lock file. Should it ever go on, it finds no runtime and no API.
said=$(timeout 60 kubelet --config "$SCRATCH/config.yaml" --exit-on-lock-contention --root-dir "$SCRATCH/root" \
  --cert-dir "$SCRATCH/pki" --container-runtime-endpoint "unix://$SCRATCH/none.sock" 2>&1) || true
refuse() { die "The kubelet $VERSION refuses its configuration: $1"$'\n'"Check the kubelet settings."; }
reason=$(grep -F 'command failed' <<<"$said" | sed -E 's/.*"?err"?[=:]"//; s/(, path: &.*|"\}?)$//' | cut -c1-600) || true
case $reason in
  "" | *"no lock file specified"* | "failed to parse kubelet flag"*) ;;
  *) refuse "${reason//$SCRATCH\//}" ;;
esac

# The kubelet only logs an unknown field, and ignores it. One that the node has run with does not hold up a repair.
while read -r field; do
  grep -qsE "^[ -]*${field##*.}:" /var/lib/kubelet/config.yaml || refuse "it has no field $field."
done < <(grep -oE 'unknown field \\"[^\\]+' <<<"$said" | cut -d'"' -f2)
