#!/bin/sh
# install.sh BINARY PREFIX [DESTDIR]
# Lays out Siphon's files. Users, folders and the master key are left to the installed setup script.
set -eu
binary=$1 prefix=$2 to=${3:-}$2
from=packaging/system
umask 022

# put MODE PATH FILE...: joins the files, with the prefix filled in.
put() {
    mode=$1 path=$2
    shift 2
    sed "s|@PREFIX@|$prefix|" "$@" | install -D -m "$mode" /dev/stdin "$to/$path"
}

install -D -m 755 "$binary" "$to/bin/siphon"
put 755 lib/siphon/setup $from/setup.sh
for unit in siphon.service siphon-home.service; do
    put 644 lib/systemd/system/$unit $from/$unit $from/common.unit
done
put 644 share/bash-completion/completions/siphon $from/completion.bash
put 644 share/man/man1/siphon.1 build/man/siphon.1
put 644 share/man/man5/siphon.yaml.5 build/man/siphon.yaml.5
put 644 share/siphon/siphon.yaml $from/siphon.yaml
install -m 644 -t "$to/share/siphon" $from/home.yaml $from/prometheus-rules.yaml docs/siphon.schema.json
