#!/bin/sh
# Lets etcd 3.5 stand in for 3.6, by giving two of kubeadm's flags their older names.
for flag; do
  shift
  case $flag in
    --feature-gates=InitialCorruptCheck=true) flag=--experimental-initial-corrupt-check=true ;;
    --watch-progress-notify-interval=*) flag=--experimental-${flag#--} ;;
  esac
  set -- "$@" "$flag"
done
exec /usr/libexec/etcd "$@"
