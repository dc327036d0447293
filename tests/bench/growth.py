"""What a long queue costs. Usage: growth.py SIPHON [PART]..."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from tests.bench.load import records
from tests.support.postgres import Postgres
from tests.support.site import Site, items
from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse

# A process inherits the peak memory of the one that forks it, so a small one must stand between.
TIME = ["/usr/bin/time", "--quiet", "--format=%e %U %S %M", "--output=cost"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:6.2f} s {self.cpu_seconds:6.2f} s of CPU {self.peak_mb:6.1f} MB"


@contextmanager
def new_site(server: Postgres | None = None) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="siphon-bench-") as name:
        folder = Path(name)
        site = (Site(folder / "site", PostgresWarehouse(server, folder)) if server else
                Site(folder / "site", SqliteWarehouse(folder)))
        site.command[0] = str(Path(sys.argv[1]).resolve())
        site.configure(settle="0s", output={"fields": "auto"})
        yield site


def measure(site: Site, *args: str, exit: int = 0) -> Cost:
    site.save()
    done = subprocess.run([*TIME, *site.command, *args], cwd=site.folder, env=site.environment,
                          capture_output=True, text=True)
    assert done.returncode == exit, done.stderr
    seconds, user, system, kilobytes = map(float, (site.folder / "cost").read_text().split())
    return Cost(seconds, user + system, kilobytes / 1000)


def drop_files(site: Site, count: int) -> None:
    site.configure(path="r-*.jsonl", files="new")
    for n in range(count):
        site.export(items(range(3 * n, 3 * n + 3)), f"r-{n:05}.jsonl")


def queue_and_deliver(count: int) -> dict[str, Cost]:
    with new_site() as site:
        drop_files(site, count)
        destinations = site.config["destinations"]
        working = destinations["warehouse"]
        destinations["warehouse"] = {**working, "path": "/dev/null/down.db"}
        costs = {"queueing": measure(site, "sync", exit=1),
                 "status": measure(site, "status", exit=1)}
        destinations["warehouse"] = working
        return {**costs, "delivering": measure(site, "sync")}


def queue() -> None:
    few, many = queue_and_deliver(1000), queue_and_deliver(10_000)
    for work, cost in many.items():
        ratio = cost.cpu_seconds / max(few[work].cpu_seconds, 0.01)
        print(f"{work:10}  1,000 runs: {few[work]}   10,000: {cost}   {ratio:.1f} times (12)")


def first() -> None:
    server = Postgres()
    try:
        for name, where in ("SQLite", None), ("Postgres", server):
            with new_site(where) as site:
                drop_files(site, 10_000)
                print(f"10,000 files into {name:8} {measure(site, 'sync')}   (30 s)")
    finally:
        server.remove()


def hold(count: int, reads: int) -> None:
    """Each read changes another row, and every tenth also inserts one near the top."""
    with new_site() as site:
        site.export([{"id": "WO-0", "gone": 1}])
        site.run("sync")
        rows = list(records(count, 11))
        lines = [json.dumps(row, separators=(",", ":")) + "\n" for row in rows]
        sizes = []
        for read in range(1, reads + 1):
            at = read * 7919 % count
            lines[at] = json.dumps({**json.loads(lines[at]), "priority": 10 + read}) + "\n"
            if read % 10 == 0:
                lines.insert(3, json.dumps({**rows[0], "id": f"NEW-{read}"}) + "\n")
            site.write("".join(lines))
            cost = measure(site, "sync", exit=3)
            if read in (1, 200, reads):
                sizes.append((site.folder / "state" / "state.mdb").stat().st_size)
                print(f"{sum(map(len, lines)) / 1e6:4.1f} MB held, read {read:5,}: {cost}   outbox "
                      f"{site.status()['outbox']['bytes'] / 1e6:6.2f} MB, state.mdb "
                      f"{sizes[-1] / 1e6:6.2f} MB, {sizes[-1] / sizes[0]:.1f} times")


def paused() -> None:
    hold(4200, 200)
    hold(42_000, 200)


def week() -> None:
    hold(4200, 2016)


def month() -> None:
    """Takes half an hour, so it runs only when it is named."""
    hold(4200, 8640)


def renames() -> None:
    with new_site() as site:
        site.configure(path="r.csv")

        def export(prefix: str, turn: int) -> None:
            table = [["id", *(f"{prefix}{n}" for n in range(999))]]
            table += [[str(i), *(f"v{n}-{i}" for n in range(999))] for i in range(20 + turn)]
            site.write("".join(",".join(row) + "\n" for row in table))

        export("old", 0)
        site.run("sync")
        export("old", 1)
        print(f"1,000 columns, no renames:  {measure(site, 'sync')}")
        export("new", 1)
        site.run("sync", exit=3)
        site.accept()
        assert len(site.resource_status()["followed"]) == 999
        export("new", 2)
        print(f"1,000 columns, 999 renames: {measure(site, 'sync')}")


def status() -> None:
    with new_site() as site:
        site.export({"id": i, **{f"field{n}": i for n in range(20)}} for i in range(20))
        site.connection["resources"] = {f"r{n}": site.resource for n in range(500)}
        site.run("sync")
        print(f"status of 500 resources: {measure(site, 'status')}")


PARTS: dict[str, Callable[[], None]] = {
    part.__name__: part for part in (queue, first, paused, week, renames, status, month)}

if __name__ == "__main__":
    for chosen in sys.argv[2:] or list(PARTS)[:-1]:
        PARTS[chosen]()
