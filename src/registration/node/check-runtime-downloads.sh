# shellcheck shell=bash
# Checks that a successor of this node could get the runtime's programs, by their checksum files.
# Uses: download runtime-programs site
make_scratch
borrow_site "$SCRATCH"
# Programs that this node has and never downloaded came with the template.
# shellcheck disable=SC2317 # lacking_programs calls it
[[ ! -d $RUNTIME_STAGE ]] || installed_version() { :; }
while read -r _ _ _ checksums; do fetch -o /dev/null "$checksums"; done < <(lacking_programs)
