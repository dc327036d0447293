#!/bin/sh
# Prints a folder for the tests' files: /dev/shm if it has 2 GB free and programs may run there.
set -eu

if findmnt -nb -o AVAIL,OPTIONS -T /dev/shm 2>/dev/null |
    awk '{ fits = $1 > 2e9 && $2 !~ /noexec/ } END { exit !fits }'; then
    echo /dev/shm
else
    echo /tmp
fi
