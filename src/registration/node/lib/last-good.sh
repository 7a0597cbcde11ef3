# shellcheck shell=bash
# Tries new settings, and puts the last good ones back if they fail. The script that uses this defines
# `is_well`, which says whether its service works now; `change`, which applies the settings and waits for the
# service; and `go_back`, which calls `put_back`, restarts the service and waits for it.
# The copies stay on disk until the verdict, so a run that is killed loses none.

# run_trial NAME MARKS FILE...: copies the files aside, takes the marks away, and runs `change`.
run_trial() {
  local marks=$2 name status
  KEPT=$LAST_GOOD/$1
  shift 2
  # Copies that an unfinished trial left are the last good ones. The files of a service that is down are not good.
  if [[ ! -d $KEPT ]] && is_well; then keep "$marks" "$@"; fi
  for name in $marks; do unmark "$name"; done
  # Run as a condition, `change` would go on past a command that fails.
  set +e
  (
    set -e
    change
  )
  status=$?
  set -e
  if ((status == 0)); then end_trial; else fail_trial; fi
}

keep() {
  local draft=$LAST_GOOD/.draft marks=$1 name path
  shift
  rm -rf "$draft"
  install -d -m 700 "$LAST_GOOD" "$draft" "$draft/files" "$draft/marks"
  printf '%s\n' "$@" >"$draft/paths"
  for path in "$@"; do copy_under "$draft/files" "$path"; done
  for name in $marks; do [[ ! -e $APPLIED/$name ]] || cp -p "$APPLIED/$name" "$draft/marks"; done
  find "$draft" -exec sync {} +
  mv "$draft" "$KEPT"
}

# The service works with the files that are in place, so the copies go.
end_trial() {
  [[ -d $KEPT ]] || return 0
  rm -rf "$LAST_GOOD/.draft"
  mv "$KEPT" "$LAST_GOOD/.draft"
  rm -rf "$LAST_GOOD/.draft"
}

# File by file, since pods have the folders mounted. The kubelet ignores a manifest whose name starts with a dot.
put_back() {
  local path
  while read -r path; do
    if [[ ! -e $KEPT/files$path ]]; then
      rm -f "$path"
    elif ! cmp -s "$KEPT/files$path" "$path"; then
      cp -p "$KEPT/files$path" "${path%/*}/.drover-old" && mv "${path%/*}/.drover-old" "$path" || return
    fi
  done <"$KEPT/paths"
}

undo_trial() {
  go_back && cp -pr "$KEPT/marks/." "$APPLIED" && end_trial
}

# parts/trial.ts knows a rollback by its last sentence.
fail_trial() {
  [[ -d $KEPT ]] || die "It was not healthy before either, so there are no good settings to put back."
  undo_trial || die "It did not come back with the last good settings either. They are kept in $KEPT."
  die "The last good settings are back."
}

# undo_and_exit NAME: ends a trial that an earlier run left unfinished by going back.
undo_and_exit() {
  KEPT=$LAST_GOOD/$1
  [[ ! -d $KEPT ]] || undo_trial || die "It did not come back with the last good settings. They are kept in $KEPT."
  exit 0
}
