#!/bin/bash
# Makes the packages in the working folder a flat apt repository.
set -euo pipefail
shopt -s nullglob
for file in *%3a*; do mv "$file" "${file/\%3a/.}"; done
for file in *.deb; do
  dpkg-deb --field "$file"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$file" "$(stat -c %s "$file")" "$(sha256sum <"$file" | cut -c-64)"
done >Packages
printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(LC_ALL=C date -Ru)" "$(sha256sum <Packages | cut -c-64)" \
  "$(stat -c %s Packages)" >Release
