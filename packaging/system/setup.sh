#!/bin/sh
# Fits an installed Siphon into the system: its users, folders, configuration and master key. It adds
# only what is missing, and restarts the services if they run. With --remove it stops them instead.
set -eu
units='siphon.service siphon-home.service'
key=/etc/siphon/master.key

# Does nothing where systemd is not running, as in a chroot.
systemd() {
    [ ! -d /run/systemd/system ] || systemctl "$@"
}

# shellcheck disable=SC2086 # a list
if [ "${1:-}" = --remove ]; then
    systemd stop $units
    ! command -v systemctl >/dev/null || systemctl --quiet disable $units
    echo "Siphon's state in /var/lib/siphon and its master key $key are kept."
    exit
fi

for user in siphon siphon-home; do
    getent passwd $user >/dev/null || useradd --system --user-group --no-create-home \
        --home-dir /var/lib/$user --shell /usr/sbin/nologin $user
    [ -e /var/lib/$user ] || install -d -m 700 -o $user -g $user /var/lib/$user
done

[ -e /etc/siphon ] || install -d -m 755 /etc/siphon
for file in siphon.yaml home.yaml; do
    [ -e /etc/siphon/$file ] || install -m 644 "@PREFIX@/share/siphon/$file" /etc/siphon
done

# A new key would not open an existing state, and would hide that the right one is missing.
if [ ! -e $key ] && [ ! -e /var/lib/siphon/state.mdb ]; then
    digits=$(od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n')
    [ ${#digits} -eq 64 ]
    install -m 600 -o siphon -g siphon /dev/null $key.draft
    echo "siphon-key-1:$digits" >$key.draft
    sync $key.draft
    mv $key.draft $key
    echo "Made the master key $key. Keep a copy somewhere safe."
    echo "Next, edit /etc/siphon/siphon.yaml and run: sudo systemctl enable --now siphon"
fi

systemd daemon-reload
# shellcheck disable=SC2086 # a list
systemd try-restart $units || echo "A service did not restart: see journalctl -u 'siphon*'" >&2
