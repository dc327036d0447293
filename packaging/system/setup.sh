#!/bin/sh
# Fits an installed Siphon into the system: its users, folders, configuration and master key. It adds
# only what is missing, and restarts the services if they run. With --remove it stops them instead.
set -eu
key=/etc/siphon/master.key

# Does nothing where systemd is not running, as in a chroot.
systemd() {
    [ ! -d /run/systemd/system ] || systemctl "$@"
}

if [ $# -gt 0 ]; then
    [ "$*" = --remove ] || { echo "usage: $0 [--remove]" >&2 && exit 2; }
    systemd stop siphon siphon-home
    ! command -v systemctl >/dev/null || systemctl --quiet disable siphon siphon-home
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

# A service that runs on an older configuration is better than one that cannot start.
systemd daemon-reload
{ "@PREFIX@/bin/siphon" -c /etc/siphon/siphon.yaml check >/dev/null && systemd try-restart siphon; } ||
    echo "The service was not restarted. Correct that, and run: systemctl try-restart siphon" >&2
systemd try-restart siphon-home || echo "Home did not restart: see journalctl -u siphon-home" >&2
