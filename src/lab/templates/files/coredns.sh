#!/bin/sh
# coredns.sh -conf FILE: lets CoreDNS 1.8 stand in for a later one, by dropping the cache options that it lacks.
grep -v '^ *disable ' "$2" >/dev/shm/Corefile
exec /usr/libexec/coredns -conf /dev/shm/Corefile
