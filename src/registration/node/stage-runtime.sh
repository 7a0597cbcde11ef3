# shellcheck shell=bash
# Downloads the runtime's programs that the node lacks, and puts none in place. Prints the configuration that their
# containerd makes of CONTAINERD_CONFIG and the files that it imports.
# Uses: download runtime-programs containerd site
exclusive
make_scratch
borrow_site "$SCRATCH"
containerd=/usr/local/bin/containerd

while read -r name stage url checksums; do
  [[ $name != containerd ]] || containerd=$stage/bin/containerd
  [[ ! -d $stage ]] || continue
  rm -rf "${RUNTIME_STAGE:?}/$name"-*
  mkdir -p "$stage.part"
  download "$url" "$checksums" "$stage.part/$name"
  if [[ $name == runc ]]; then
    chmod 755 "$stage.part/runc"
  else
    tar -xzf "$stage.part/$name" --no-same-owner -C "$stage.part"
    rm "$stage.part/$name"
  fi
  mv "$stage.part" "$stage"
done < <(lacking_programs)

# It lies beside the real file, so that relative imports are found.
draft=${CONTAINERD_TOML%.toml}.drover-draft
trap 'rm -rf "$SCRATCH" "$draft"' EXIT
put "$draft" <<<"$CONTAINERD_CONFIG" || true
"$containerd" --log-level error --config "$draft" config dump ||
  die "containerd refuses its configuration. Check containerdVersion, and $CONTAINERD_TOML on the node."
