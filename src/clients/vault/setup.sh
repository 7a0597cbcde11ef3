#!/bin/sh
# Sets Vault up for drover. Run it with the vault CLI and an admin's login.
# It only adds, so it can be run again, and for each environment that shares this Vault.
set -eu

# field PATH NAME: prints nothing where PATH does not exist, and fails on any other error.
field() {
  if answer=$(vault read -field="$2" "$1" 2>&1); then
    printf '%s\n' "$answer"
  else
    case $answer in
      *"No value found"* | *"cannot fetch sysview"* | *"haven't been configured"*) ;;
      *) printf '%s\n' "$answer" >&2 && return 1 ;;
    esac
  fi
}

# at_least PATH NAME SECONDS: the lifetime that is there, or SECONDS if that is longer.
at_least() {
  present=$(field "$1" "$2") || return
  if [ "${present:-0}" -gt "$3" ]; then echo "$present"; else echo "$3"; fi
}

# including PATH NAME ITEM: the list that is there and ITEM, with commas.
including() {
  present=$(field "$1" "$2") || return
  echo "$present $3" | tr -d '[]' | tr ' ' '\n' | grep -vx -e '' -e '<nil>' | sort -u | paste -sd, -
}

# apart PREFIX POLICY DOMAIN REMEDY PATH...: fails if another environment's policy, whose name starts with
# PREFIX, covers names at one of the paths that POLICY is to cover.
apart() {
  prefix=$1 policy=$2 own=.$3 remedy=$4
  shift 4
  names=$(vault policy list -format=table)
  for name in $(printf '%s\n' "$names" | grep "^$prefix" | grep -vxF "$policy"); do
    rules=$(field "sys/policies/acl/$name" policy)
    for path; do
      for other in $(printf '%s\n' "$rules" | grep -F "path \"$path\" " | grep -o '"\*\.[^"]*"' | tr -d '"*'); do
        if [ "${own%"$other"}" != "$own" ] || [ "${other%"$own"}" != "$other" ]; then
          echo "The policy $name has *$other at $path, which overlaps this environment's *$own. $remedy" >&2
          return 1
        fi
      done
    done
  done
}

# ssh_ca MOUNT SECONDS KEY_TYPE: an SSH mount that can sign for that long. A CA that exists is kept.
ssh_ca() {
  longest=$(field "sys/mounts/$1/tune" max_lease_ttl)
  [ -n "$longest" ] || vault secrets enable -path="$1" -description="drover's SSH CA" ssh
  longest=$(at_least "sys/mounts/$1/tune" max_lease_ttl "$2")
  [ "$longest" -gt "$2" ] || vault secrets tune -max-lease-ttl="$2s" "$1"
  key=$(field "$1/config/ca" public_key)
  [ -n "$key" ] || vault write "$1/config/ca" generate_signing_key=true key_type="$3"
}

# ssh_role PATH SECONDS NAME VALUE: writes the JSON on stdin. A role that exists must have that NAME and VALUE.
ssh_role() {
  role=$1
  seconds=$(at_least "$role" max_ttl "$2")
  kind=$(field "$role" key_type)
  if [ -n "$kind" ] && [ "$(field "$role" "$3")" != "$4" ]; then
    echo "The role $role is not drover's: its $3 differs. Name another in the environment." >&2
    return 1
  fi
  vault write "$role" - ttl="$seconds" max_ttl="$seconds"
}

# policy NAME: appends each rule on stdin that the policy lacks.
policy() {
  rules=$(field "sys/policies/acl/$1" policy)
  while IFS= read -r rule; do
    printf '%s\n' "$rules" | grep -qxF "$rule" || rules=$(printf '%s\n%s' "$rules" "$rule")
  done
  printf '%s\n' "$rules" | vault policy write "$1" -
}

# token_role PATH SECONDS POLICY NAMES: writes the JSON on stdin, and adds POLICY and NAMES to its lists.
token_role() {
  role=$1
  seconds=$(at_least "$role" token_explicit_max_ttl "$2")
  policies=$(including "$role" allowed_policies "$3")
  names=$(including "$role" allowed_entity_aliases "$4")
  vault write "$role" - token_explicit_max_ttl="$seconds" allowed_policies="$policies" \
    allowed_entity_aliases="$names"
}
