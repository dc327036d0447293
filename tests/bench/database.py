"""Whole databases, beside pg_dump and pgloader. Usage: database.py SIPHON [PART]..."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from tests.support.mysql import MySql, MySqlPlant
from tests.support.postgres import Postgres, program
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse

TRIES = 3
COLUMNS = ("id int PRIMARY KEY, customer int, code varchar(12), name varchar(60), "
           "amount decimal(12,2), due date, updated_at {}")


def sizes(tables: int, rows: int) -> list[int]:
    """A few are large and most are small, as in an ERP."""
    whole = sum(1 / n for n in range(1, tables + 1))
    return [round(rows / n / whole) for n in range(1, tables + 1)]


def fill_postgres(plant: PostgresWarehouse, counts: list[int]) -> None:
    with plant.server.connect(plant.database) as connection:
        for n, rows in enumerate(counts):
            connection.cursor().execute(
                f"CREATE TABLE t{n} ({COLUMNS.format('timestamp')}); INSERT INTO t{n} SELECT i, "
                "i * 7 % 9973, 'C-' || i % 5000, md5(i::text), i * 37 % 100000 / 100.0, "
                "date '2026-01-01' + i % 365, timestamp '2026-01-01' + i * interval '7s' "
                f"FROM generate_series(1, {rows}) i")
        connection.cursor().execute("VACUUM ANALYZE")


def timed(work: Callable[[], Any]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def lean_site(server: Postgres, folder: Path, plant: Any) -> Site:
    site = Site(Path(tempfile.mkdtemp(dir=folder)), PostgresWarehouse(server, folder))
    site.command = [str(Path(sys.argv[1]).resolve())]
    site.config["destinations"]["warehouse"].update(raw=False, data=False)
    site.copy(plant)
    server.query("postgres", "CHECKPOINT")
    return site


def race(title: str, server: Postgres, folder: Path, plant: Any, rows: int,
         rival: Callable[[str], str]) -> None:
    ours, theirs = [], []
    for _ in range(TRIES):
        site = lean_site(server, folder, plant)
        ours.append(timed(lambda: site.run("sync")))
        assert sum(run["written"] for run in site.json("runs")["runs"]) == rows
        target = PostgresWarehouse(server, folder)
        server.query("postgres", "CHECKPOINT")
        theirs.append(timed(lambda: subprocess.run(rival(target.dsn), shell=True, check=True,
                                                   capture_output=True)))
        for each in site.warehouse, target:
            table = "t0" if each is site.warehouse or "dump" in title else f"{plant.database}.t0"
            assert each.query(f"SELECT count(*) FROM {table}") == plant.query(
                "SELECT count(*) FROM t0")
    print(f"{rows:,} rows: Siphon {min(ours):.1f} s, {title} {min(theirs):.1f} s, "
          f"{min(ours) / min(theirs):.2f} times as long")


def dump(server: Postgres, folder: Path) -> None:
    plant, counts = PostgresWarehouse(server, folder), sizes(200, 2_000_000)
    fill_postgres(plant, counts)
    race("pg_dump | psql", server, folder, plant, sum(counts),
         lambda to: f"{program('pg_dump')} {plant.dsn} | {program('psql')} -qX {to}")


def mariadb(server: Postgres, folder: Path) -> None:
    maria, counts = MySql(), sizes(200, 2_000_000)
    try:
        plant = MySqlPlant(maria)
        for n, rows in enumerate(counts):
            plant.query(f"CREATE TABLE t{n} ({COLUMNS.format('datetime')}) SELECT seq AS id, "
                        "seq * 7 % 9973 AS customer, CONCAT('C-', seq % 5000) AS code, "
                        "md5(seq) AS name, seq * 37 % 100000 / 100 AS amount, "
                        "DATE '2026-01-01' + INTERVAL seq % 365 DAY AS due, "
                        "TIMESTAMP '2026-01-01 00:00:00' + INTERVAL seq * 7 SECOND AS updated_at "
                        f"FROM seq_1_to_{rows}")
        race("pgloader", server, folder, plant, sum(counts),
             lambda to: f"pgloader --root-dir {folder}/pgloader/ {plant.dsn} {to}")
    finally:
        maria.remove()


def unchanged(server: Postgres, folder: Path) -> None:
    plant = PostgresWarehouse(server, folder)
    fill_postgres(plant, [100] * 1000)
    site = lean_site(server, folder, plant)
    site.connection["defaults"] = {"cursor": "updated_at"}
    first = timed(lambda: site.run("sync"))
    site.run("sync")
    server.query(site.warehouse.database, "ANALYZE")  # type: ignore[attr-defined]
    site.command = ["/usr/bin/time", "-f", "%M", *site.command]
    began = time.monotonic()
    said = site.run("sync")
    assert "1,000 unchanged" in said.stdout
    print(f"1,000 tables with cursors: {first:.1f} s at first; unchanged "
          f"{time.monotonic() - began:.1f} s, and at most "
          f"{int(said.stderr.split()[-1]) / 1000:.0f} MB resident in any process\n"
          f"  status --json: {timed(site.status):.2f} s")


def main() -> None:
    for part in dump, mariadb, unchanged:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            server = Postgres(max_wal_size="8GB")
            try:
                with tempfile.TemporaryDirectory(prefix="siphon-bench-") as folder:
                    part(server, Path(folder))
            finally:
                server.remove()


if __name__ == "__main__":
    main()
