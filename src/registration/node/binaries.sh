# shellcheck shell=bash
# Makes the named Kubernetes programs those of VERSION. In: NAMES, VERSION, STAGE_ONLY.
# With STAGE_ONLY they are downloaded and checked but not yet put in place.
# Uses: download programs site
exclusive
make_scratch
borrow_site "$SCRATCH"
stage=$STAGED/$VERSION

# The template's own program may be of this version, behind one that an upgrade put before it on PATH.
copy_from_template() {
  local file
  for file in $(type -aP "$1" | tail -n +2); do
    [[ $(version_of "$file") != "$VERSION" ]] || { cp -L "$file" "$stage/$1.part" && return; }
  done
  return 1
}

# The program that is replaced is kept, and no older one, so that going back needs no download.
put_in_place() {
  local file=/usr/local/bin/$1 former other
  former=$(version_of "$file")
  for other in "$STAGED"/*/"$1"; do [[ $other == "$stage/$1" ]] || rm -f "$other"; done
  if [[ $former && $former != "$VERSION" ]]; then
    mkdir -p "$STAGED/$former"
    ln -fL "$file" "$STAGED/$former/$1.part" 2>/dev/null || cp -p "$file" "$STAGED/$former/$1.part"
    mv "$STAGED/$former/$1.part" "$STAGED/$former/$1"
  fi
  # The stage may be on another file system, where a move is a copy that can be cut short.
  mv -f "$stage/$1" "$file.drover-new"
  mv -f "$file.drover-new" "$file"
}

for name in $NAMES; do
  ! is_wanted "$name" || continue
  if [[ ! -x $stage/$name ]]; then
    mkdir -p "$stage"
    copy_from_template "$name" || download "$(url_of "$name")" "$(url_of "$name").sha256" "$stage/$name.part"
    chmod 755 "$stage/$name.part"
    mv "$stage/$name.part" "$stage/$name"
  fi
  [[ $STAGE_ONLY ]] || put_in_place "$name"
done
