# shellcheck shell=bash
# Checks that a successor of this node could get the programs of VERSION, by their checksum files. In: NAMES, VERSION.
# Uses: download programs site
make_scratch
borrow_site "$SCRATCH"
for name in $NAMES; do
  # A program that this node has and never downloaded came with the template.
  if [[ ! -d $STAGED/$VERSION ]] && is_wanted "$name"; then continue; fi
  fetch -o /dev/null "$(url_of "$name").sha256"
done
