#!/bin/sh
# Usage: fleet.sh SIPHON. Works in a temporary folder, and leaves nothing behind.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "$(dirname "$1")" && pwd):$(pg_config --bindir):$PATH
unset SIPHON_CONFIG
folder=$(mktemp -d)
cd "$folder"
port=$((20000 + $$ % 10000))
services=

# Postgres refuses to run as root.
as_server() {
    if [ "$(id -u)" -eq 0 ]; then runuser -u postgres -- "$@"; else "$@"; fi >/dev/null
}

finish() {
    for pid in $services; do kill "$pid" || true; done
    wait
    as_server pg_ctl -D "$folder/db/data" -m immediate stop || true
    rm -rf "$folder"
}
trap finish EXIT
trap 'exit 1' INT TERM

say() {
    printf '\n# %s\n' "$1"
}

home() {
    siphon -c home.yaml home "$@"
}

show() {
    printf '$ siphon home %s\n' "$*"
    home "$@"
}

# Waits up to a minute for a command to print some words.
await() {
    words=$1
    shift
    for _ in $(seq 300); do
        if "$@" | grep -q "$words"; then return; fi
        sleep 0.2
    done
    cat ./*.log
    exit 1
}

say "A throwaway Postgres, and a home that keeps its data there."
chmod 711 .
mkdir -m 700 db
if [ "$(id -u)" -eq 0 ]; then chown postgres db; fi
as_server initdb -D db/data -U demo -A trust -E UTF8 --locale C --no-sync
as_server pg_ctl -D db/data -l db/log -o "-k $folder/db -c listen_addresses=" -w start
cat >home.yaml <<END
listen: "127.0.0.1:$port"
hostnames: [localhost]
dsn: "host=$folder/db user=demo dbname=postgres"
END
show init
: >home.log
siphon -c home.yaml home serve 2>>home.log &
services=$!
await listening cat home.log

say "An operator makes a key. A site takes orders only from the keys that its own file lists."
show keygen dana

# lay_out SITE HOW_IT_REACHES_HOME
lay_out() {
    mkdir "$1"
    cp "$here/monday.csv" "$1/workorders.csv"
    cat >"$1/siphon.yaml" <<END
site: $1
home: { $2, orders: { allow: [accept], operators: [../dana.pub] } }
connections:
  cmms:
    source: { type: file }
    schedule: 1s
    resources:
      workorders: { path: workorders.csv, key: id, settle: 1s, output: { fields: auto } }
END
}

mine() {
    siphon -c mine/siphon.yaml "$@"
}

carry_bundle() {
    mine report export mine.bundle >/dev/null
    home import mine.bundle >/dev/null
}

say "Three sites enrol with a token, and start their service. The mine is air-gapped, and enrols by file."
for site in graz lyon porto; do
    lay_out $site "url: \"https://localhost:$port\", heartbeat: 2s"
    home token $site | siphon -c $site/siphon.yaml enroll
    siphon -c $site/siphon.yaml serve 2>$site.log &
    services="$services $!"
done
lay_out mine "offline: true"
mine enroll --request mine.request >/dev/null
home sign mine.request >mine.certificate
mine enroll --accept mine.certificate
mine sync >/dev/null
carry_bundle
await "4 ok" home sites
show sites

say "An upgrade changes the export at three of them."
for site in graz mine porto; do cp "$here/tuesday.csv" $site/workorders.csv; done
mine sync >/dev/null || [ $? -eq 3 ]
carry_bundle
await "3 held: " home sites
show sites

say "One signed decision releases them, and stands for the sites that upgrade later."
show accept --drift "$(home sites | sed -n 's/^ *id //p')" --standing --key dana.key --yes

say "A file takes it across the air gap, and the next bundle brings the result back."
show export mine mine.orders
echo "mine$ siphon report import mine.orders"
mine report import mine.orders
carry_bundle
await "4 ok" home sites

say "Now lyon is upgraded, and passes under the standing approval."
cp "$here/tuesday.csv" lyon/workorders.csv
await "used at 1 site" home orders
await "4 ok" home sites
show orders
echo
show sites
