# shellcheck shell=bash
# In: FILES.
put_files "$FILES"
