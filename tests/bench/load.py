"""Times Siphon beside psql and pgloader. Usage: load.py SIPHON [RECORDS [PART]...]"""

import csv
import datetime
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple

from tests.support.postgres import Postgres, program

COLUMNS = {
    "id": "string", "asset": "string", "status": "string", "priority": "integer",
    "amount": "number", "hours": "float", "approved": "boolean", "due_on": "date",
    "updated_at": "timestamp", "technician": "string", "location": "string", "notes": "string",
}
WORDS = ("replace inspect bearing seal pump valve motor belt filter leak noise vibration check "
         "lubricate align sensor cable panel drain pressure").split()


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    heap_mb: float


def heap_kb(pid: int | str) -> int:
    """A process's anonymous resident memory, or 0 once it has ended."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, status.partition("RssAnon:")[2].split()[:1]))


def records(count: int, words: int, changed: float = 0) -> Iterator[dict[str, Any]]:
    """Keys come in random order. The same seed gives the same records, but for `changed` ones."""
    chance, edits = random.Random(1), random.Random(2)
    numbers = list(range(count))
    chance.shuffle(numbers)
    for number in numbers:
        moment = datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=chance.randrange(2**25))
        yield {
            "id": f"WO-{number:08d}",
            "asset": f"PUMP-{chance.randrange(5000):04d}",
            "status": chance.choice(["open", "closed", "waiting", "planned"]),
            "priority": chance.randrange(1, 6) + 10 * (edits.random() < changed),
            "amount": chance.randrange(10**7) / 100,
            "hours": chance.randrange(400) / 10,
            "approved": chance.random() < 0.5,
            "due_on": str(moment.date() + datetime.timedelta(days=30)),
            "updated_at": moment.isoformat() + "Z",
            "technician": f"tech{chance.randrange(300)}@example.com",
            "location": f"Building {chance.randrange(40)}, Floor {chance.randrange(9)}",
            "notes": " ".join(chance.choices(WORDS, k=words)),
        }


def export(path: Path, count: int, changed: float = 0) -> None:
    """A CSV record has longer notes in place of the names, so that both have about 330 bytes."""
    with open(path, "w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, list(COLUMNS))
            writer.writeheader()
            writer.writerows(records(count, 30, changed))
        else:
            file.writelines(json.dumps(row, separators=(",", ":")) + "\n"
                            for row in records(count, 11, changed))


class Bench:
    def __init__(self, siphon: str, server: Postgres, folder: Path) -> None:
        self.siphon, self.server, self.folder = siphon, server, folder
        self.database = server.new_database()
        self.dsn = server.dsn(self.database)
        self.heap_mb = 0.0

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.server.query(self.database, sql)

    def measure(self, *command: str) -> Cost:
        """The heap is sampled every 10 ms."""
        self.query("CHECKPOINT")
        os.sync()
        began, peak = time.monotonic(), 0
        process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        while not (end := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, heap_kb(process.pid))
            time.sleep(0.01)
        process.returncode = end[1]
        assert not process.returncode, f"{command[0]} failed"
        return Cost(time.monotonic() - began, end[2].ru_utime + end[2].ru_stime, peak / 1000)

    def psql(self, *statements: str) -> Cost:
        return self.measure(program("psql"), "-qX1", "-v", "ON_ERROR_STOP=1", self.dsn,
                            *(f"--command={statement}" for statement in statements))

    def run(self, *args: str) -> Cost:
        cost = self.measure(self.siphon, *args)
        self.heap_mb = max(self.heap_mb, cost.heap_mb)
        return cost

    def first_load(self, count: int, lean: bool, **resource: Any) -> Cost:
        """From a new state into a table that is not there. `lean` is without raw and data."""
        self.query("DROP TABLE IF EXISTS orders, _siphon_raw.orders, _siphon_ledger")
        shutil.rmtree(self.folder / "state", ignore_errors=True)
        (self.folder / "dsn").write_text(self.dsn)
        postgres = {"type": "postgres", "dsn": {"file": "dsn"}}
        (self.folder / "siphon.yaml").write_text(json.dumps({
            "destinations": {"warehouse": {**postgres, "raw": not lean, "data": not lean}},
            "connections": {"bench": {
                "source": postgres if "table" in resource else {"type": "file"},
                "resources": {
                    "orders": {**resource, "key": "id", "output": {"fields": COLUMNS}}}}}}))
        cost = self.run("sync")
        assert self.query("SELECT count(*) FROM orders WHERE _siphon_errors IS NULL") == [(count,)]
        return cost

    def floor(self, *tables: str) -> Cost:
        """psql copies the prepared rows into new tables, and then builds the same indexes."""
        listing = "SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = '{}'::regclass"
        indexes = [index.replace(" INDEX ", " INDEX twin_").replace(" USING", "_twin USING")
                   for table in tables for index, in self.query(listing.format(table))]
        self.query(f"DROP TABLE IF EXISTS {', '.join(f'{table}_twin' for table in tables)}")
        return self.psql(*(f"CREATE TABLE {table}_twin (LIKE {table})" for table in tables),
                         *(rf"\copy {table}_twin FROM {table}.rows" for table in tables), *indexes)

    def update_floor(self) -> Cost:
        """psql copies the rows into a temporary table, and sets its twin's columns from that."""
        names = [*COLUMNS, "_siphon_run_id", "_siphon_synced_at", "_siphon_errors"]
        key = "{0}.connection_id, {0}.resource_key, {0}.external_id".format
        sets = ", ".join(f"{name} = s.{name}" for name in names)
        return self.psql("CREATE TEMP TABLE s (LIKE orders)", r"\copy s FROM orders.rows",
                         f"UPDATE orders_twin t SET {sets} FROM s "
                         f"WHERE ({key('t')}) = ({key('s')})")

    def prepare(self, *tables: str) -> None:
        self.psql(*(rf"\copy {table} TO {table}.rows" for table in tables))

    def plain_table(self, name: str) -> None:
        """With just the typed columns, and the id as its key."""
        self.query(f"CREATE TABLE {name} AS SELECT {', '.join(COLUMNS)} FROM orders LIMIT 0;"
                   f"ALTER TABLE {name} ADD PRIMARY KEY (id)")


def report(what: str, own: float, beside: str, other: float) -> None:
    print(f"  {what:44} {own:6.1f} s   {own / other:5.2f} times {beside} ({other:.1f} s)",
          flush=True)


def one_round(bench: Bench, count: int, name: str) -> list[tuple[str, float, str, float]]:
    def provide(version: str) -> None:
        shutil.copy(bench.folder / f"{version}-{name}", bench.folder / name)
    provide("first")
    lean = bench.first_load(count, True, path=name).seconds
    bench.prepare("orders")
    lean_floor = bench.floor("orders").seconds
    provide("all")
    rewrite, rewrite_floor = bench.run("sync").seconds, bench.update_floor().seconds
    provide("first")
    first = bench.first_load(count, False, path=name).seconds
    provide("some")
    again = bench.run("sync").seconds
    bench.query("DELETE FROM _siphon_raw.orders WHERE _siphon_synced_at > "
                "(SELECT min(_siphon_synced_at) FROM _siphon_raw.orders)")
    bench.prepare("orders", "_siphon_raw.orders")
    floor = bench.floor("orders", "_siphon_raw.orders").seconds
    return [("first load, raw and final tables", first, "psql", floor),
            ("first load, lean", lean, "psql", lean_floor),
            ("again, with 1% changed", again, "the first load", first),
            ("again, all changed, lean", rewrite, "psql", rewrite_floor)]


def load_file(bench: Bench, count: int, name: str) -> None:
    """Each time is the median of ROUNDS."""
    for version, changed in ("first", 0), ("some", 0.01), ("all", 1):
        export(bench.folder / f"{version}-{name}", count, changed)
    size = (bench.folder / f"first-{name}").stat().st_size
    print(f"{name}: {count:,} records of {size / count:.0f} bytes")
    rounds = [one_round(bench, count, name) for _ in range(int(os.environ.get("ROUNDS", 5)))]
    for times in zip(*rounds):
        report(times[0][0], statistics.median(each[1] for each in times), times[0][2],
               statistics.median(each[3] for each in times))


def rival(bench: Bench, count: int) -> None:
    export(bench.folder / "r.csv", count)
    lean = bench.first_load(count, True, path="r.csv")
    bench.plain_table("rival")
    other = bench.measure("pgloader", "--quiet", "--root-dir", str(bench.folder), "--type=csv",
                          "--with", "skip header = 1", "--with", "fields terminated by ','",
                          "r.csv", f"{bench.dsn}?tablename=rival")
    assert bench.query("SELECT count(*) FROM rival") == [(count,)]
    report("first load of CSV, lean", lean.seconds, "pgloader", other.seconds)


def copy_table(bench: Bench, count: int) -> None:
    export(bench.folder / "r.jsonl", count)
    bench.first_load(count, True, path="r.jsonl")
    for name in "source", "twin":
        bench.plain_table(name)
    bench.query(f"INSERT INTO source SELECT {', '.join(COLUMNS)} FROM orders")
    bench.query("VACUUM ANALYZE source")
    print(f"a Postgres table of {count:,} rows")
    own = bench.first_load(count, True, table="source")
    pipe = '"$0" -qXc "COPY source TO STDOUT" "$1" | "$0" -qXc "COPY twin FROM STDIN" "$1"'
    report("to a table, raw: false and data: false", own.seconds, "psql piped into psql",
           bench.measure("sh", "-c", pipe, program("psql"), bench.dsn).seconds)


def scale(bench: Bench, count: int) -> None:
    costs = []
    for size in count, 10 * count:
        export(bench.folder / "r.jsonl", size)
        costs.append(bench.first_load(size, True, path="r.jsonl"))
    print(f"{10 * count:,} records, keys in random order")
    report("the agent's own CPU time", costs[1].cpu_seconds, "a tenth", costs[0].cpu_seconds)


def compare(bench: Bench, count: int) -> None:
    """The larger file has the records of the smaller ten times, under other keys."""
    costs = []
    export(bench.folder / "one.jsonl", count)
    for copies in 1, 10:
        with open(bench.folder / "r.jsonl", "wb") as file:
            for copy in range(copies):
                file.write((bench.folder / "one.jsonl").read_bytes().replace(
                    b'"WO-0', b'"WO-%d' % copy))
        first = bench.first_load(copies * count, False, path="r.jsonl")
        costs.append(bench.run("compare", "bench"))
        report(f"compare, {copies * count:,} rows", costs[-1].seconds, "their first load",
               first.seconds)
    report("the agent's own CPU time", costs[1].cpu_seconds, "a tenth", costs[0].cpu_seconds)


def value_drift(bench: Bench, count: int) -> None:
    """The least of three tries, since other work on the machine only ever adds."""
    names = "first.jsonl", "changed.jsonl"
    for name, changed in zip(names, (0, 0.01)):
        export(bench.folder / name, count, changed)
    costs: dict[tuple[str, str], list[float]] = {}
    for mode in ["off", "pause"] * 3:
        for name in names:
            shutil.copy(bench.folder / name, bench.folder / "r.jsonl")
            cost = bench.run("sync") if name != names[0] else bench.first_load(
                count, True, path="r.jsonl", extraction={"valueDrift": {"mode": mode}})
            costs.setdefault((name, mode), []).append(cost.cpu_seconds)
    print(f"{count:,} records, the agent's own CPU time with value drift")
    for name, what in zip(names, ("first load", "again, with 1% changed")):
        report(what, min(costs[name, "pause"]), "mode: off", min(costs[name, "off"]))


def largest(bench: Bench, count: int) -> None:
    record = next(records(1, 1))
    with open(bench.folder / "r.jsonl", "w") as file:
        for number in range(8):
            notes = random.Random(number).randbytes(2**23 - 500).hex()
            file.write(json.dumps({**record, "id": str(number), "notes": notes}) + "\n")
    print("8 records of 16 MiB")
    bench.first_load(8, False, path="r.jsonl")


def main() -> None:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
    parts = {"jsonl": lambda bench, count: load_file(bench, count, "r.jsonl"),
             "csv": lambda bench, count: load_file(bench, count, "r.csv"), "pgloader": rival,
             "table": copy_table, "scale": scale, "compare": compare, "values": value_drift,
             "largest": largest}
    for part in sys.argv[3:] or parts:
        server = Postgres()
        try:
            with tempfile.TemporaryDirectory(prefix="siphon-bench-") as folder:
                bench = Bench(str(Path(sys.argv[1]).resolve()), server, Path(folder))
                parts[part](bench, count)
                print(f"  {'peak heap':44} {bench.heap_mb:6.1f} MB", flush=True)
        finally:
            server.remove()


if __name__ == "__main__":
    main()
