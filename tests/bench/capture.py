"""`capture: log`, beside a subscription. Usage: capture.py SIPHON [PART]..."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from tests.bench.database import lean_site, timed
from tests.bench.load import heap_kb
from tests.support.capture import capture, differing, logical
from tests.support.postgres import Postgres, program
from tests.support.service import eventually
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse

BENCH_TABLES = [f"pgbench_{name}" for name in ("accounts", "branches", "tellers", "history")]


def pgbench(plant: PostgresWarehouse, *options: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([program("pgbench"), *options, plant.dsn], stdout=subprocess.DEVNULL,
                            stderr=subprocess.DEVNULL)


def prepare(source: Postgres, target: Postgres, folder: Path) -> tuple[PostgresWarehouse, Site]:
    plant = PostgresWarehouse(source, folder)
    pgbench(plant, "-i", "-s5").wait()
    plant.query("ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY;"
                f"ALTER DATABASE {plant.database} SET synchronous_commit = off")
    site = lean_site(target, folder, plant)
    capture(site, plant)
    site.run("sync")
    return plant, site


def catch_up(source: Postgres, target: Postgres, folder: Path) -> None:
    plant, site = prepare(source, target, folder)
    twin = PostgresWarehouse(target, folder)
    subprocess.run(f"{program('pg_dump')} --no-publications {plant.dsn} | {program('psql')} -qX "
                   f"{twin.dsn}", shell=True, check=True, capture_output=True)
    plant.query("CREATE PUBLICATION twin FOR ALL TABLES")
    twin.query(f"CREATE SUBSCRIPTION twin CONNECTION '{plant.dsn}' PUBLICATION twin "
               "WITH (copy_data = false, enabled = false)")
    works: list[tuple[str, Callable[[], object]]] = [
            ("of pgbench", lambda: pgbench(plant, "-n", "-c2", "-t62500").wait()),
            ("in 500 updates of 1,000 rows", lambda: [
                plant.query("UPDATE pgbench_accounts SET abalance = abalance + 1 "
                            f"WHERE aid BETWEEN {n * 1000 + 1} AND {n * 1000 + 1000}")
                for n in range(500)])]
    for title, work in works:
        work()
        plant.query("SET synchronous_commit = on; INSERT INTO pgbench_history (tid) VALUES (1)")
        last = "SELECT max(id) FROM pgbench_history"
        for each in source, target:
            each.query("postgres", "CHECKPOINT")
        ours = timed(lambda: site.run("sync"))
        target.query("postgres", "CHECKPOINT")
        twin.query("ALTER SUBSCRIPTION twin ENABLE")
        eventually(lambda: plant.query("SELECT 1 FROM pg_replication_slots WHERE active"))
        goal = plant.query(last)
        theirs = timed(lambda: eventually(lambda: twin.query(last) == goal, 600, pause=0.2))
        twin.query("ALTER SUBSCRIPTION twin DISABLE")
        assert not differing(site, plant, *BENCH_TABLES)
        print(f"500,000 changes {title}: Siphon {ours:.1f} s, a subscription {theirs:.1f} s, "
              f"{ours / theirs:.2f} times as long")


def latency(source: Postgres, target: Postgres, folder: Path) -> None:
    """Each of pgbench's transactions changes four rows, and the last of them has its time."""
    plant, site = prepare(source, target, folder)
    waits, seen = [], 0
    with site.serve(), target.connect(site.warehouse.database) as connection:  # type: ignore
        load, cursor = pgbench(plant, "-n", "-R250", "-T45"), connection.cursor()
        while load.poll() is None:
            cursor.execute("SELECT id, extract(epoch FROM clock_timestamp()::timestamp - mtime) "
                           f"FROM pgbench_history WHERE id > {seen} ORDER BY id")
            for seen, wait in cursor:
                waits.append(float(wait))
            time.sleep(0.02)
    waits.sort()
    print(f"{4 * len(waits) / 45:,.0f} changes a second, from commit to visible: median "
          f"{waits[len(waits) // 2]:.2f} s, 99th percentile {waits[len(waits) * 99 // 100]:.2f} s")


def large(source: Postgres, target: Postgres, folder: Path) -> None:
    """The heap is the anonymous resident memory of any one process, sampled every 20 ms."""
    plant, site = prepare(source, target, folder)
    plant.query("INSERT INTO pgbench_history (tid, aid, delta, mtime) SELECT i % 50, i, i % 999, "
                "now() FROM generate_series(1, 5000000) i")
    began, peak, sync = time.monotonic(), 0, site.start("sync")
    while sync.poll() is None:
        with suppress(OSError):
            children = Path(f"/proc/{sync.pid}/task/{sync.pid}/children").read_text().split()
            for pid in str(sync.pid), *children:
                peak = max(peak, heap_kb(pid))
        time.sleep(0.02)
    assert "5,000,000 read, 5,000,000 written" in sync.communicate()[0]
    print(f"a transaction of 5,000,000 rows: {time.monotonic() - began:.0f} s, "
          f"{peak / 1000:.0f} MB of heap")


def outage(source: Postgres, target: Postgres, folder: Path) -> None:
    plant, site = prepare(source, target, folder)
    plant.query("DELETE FROM pgbench_tellers WHERE tid > 20")
    site.run("sync", exit=3)
    target.stop()
    position = "SELECT (pg_current_wal_lsn() - '0/0') / 1e6"
    held, ((first,),) = [], plant.query(position)
    with site.serve():
        load = pgbench(plant, "-n", "-R1000", "-T120")
        while load.poll() is None:
            held.append(site.json("capture", "status")["captures"][0]["walBytes"] / 1e6)
            time.sleep(1)
    target.start()
    peaks = [f"{max(held[i:i + 30]):.0f}" for i in range(0, len(held) - 15, 30)]
    print(f"a table held and the destination down: {plant.query(position)[0][0] - first:.0f} MB of "
          f"log; the most that the slot kept in each half minute was {', '.join(peaks)} MB")
    site.run("drift", "accept", "c", "--all")
    site.run("sync")
    assert not differing(site, plant, *BENCH_TABLES)


def main() -> None:
    for part in catch_up, latency, large, outage:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            source, target = logical(max_wal_size="8GB"), Postgres(max_wal_size="8GB")
            try:
                with tempfile.TemporaryDirectory(prefix="siphon-bench-") as folder:
                    part(source, target, Path(folder))
            finally:
                source.remove()
                target.remove()


if __name__ == "__main__":
    main()
