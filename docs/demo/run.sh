#!/bin/sh
# Usage: run.sh SIPHON FOLDER. Works in FOLDER, which it empties first.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
unset SIPHON_CONFIG
rm -rf "$2"
mkdir -p "$2"
cd "$2"

say() {
    printf '\n# %s\n' "$1"
}

# Shows a command, runs it, and insists on its exit code.
run() {
    expected=$1
    shift
    printf '$ %s\n' "$*"
    status=0
    "$@" || status=$?
    [ "$status" -eq "$expected" ]
}

rows() {
    sqlite3 -header -column siphon.db 'SELECT id, asset, dept_id, amount, due_on FROM workorders'
}

total() {
    sqlite3 -header -column costs/siphon.db \
        "SELECT count(*) AS orders, printf('%.2f', sum(amount)) AS total FROM costs"
}

say "An export of costs goes into SQLite."
mkdir costs
cp "$here/euros.csv" costs/costs.csv
export SIPHON_CONFIG=costs/siphon.yaml
run 0 siphon init --from costs/costs.csv
run 0 siphon sync
total

say "The next export has the same columns, but in cents. Siphon holds it, and exits with 3."
cp "$here/cents.csv" costs/costs.csv
run 3 siphon sync

say "One command turns the cents back into euros, from this run on. The total gains only the new order."
run 0 siphon drift accept files/costs --repair
total
unset SIPHON_CONFIG

say "An export of work orders has dates and amounts as people write them."
cp "$here/monday.csv" workorders.csv
run 0 siphon init --from workorders.csv
run 0 siphon sync
rows

say "The next export has other columns, and is held too."
cp "$here/tuesday.csv" workorders.csv
run 3 siphon sync

say "The run waits in the encrypted outbox, so the file is no longer needed."
run 0 rm workorders.csv
run 0 siphon drift accept files/workorders
rows

say "Everything is in $2. Try more there, starting with: ../siphon status"
