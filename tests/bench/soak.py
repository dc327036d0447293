"""One service with 200 resources that keep changing. Usage: soak.py SIPHON [RUNS]"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.fleet import resident_mb
from tests.support.postgres import Postgres
from tests.support.service import eventually
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse

RESOURCES, RECORDS = 200, 100


def run(site: Site, runs: int) -> None:
    def publish(turn: int) -> None:
        site.export(({"id": i, "v": i if i % 10 else turn} for i in range(RECORDS)), "draft")
        (site.exports / "draft").rename(site.exports / "r.jsonl")

    site.config["history"] = "20s"  # so that it is pruned within the soak
    site.configure(settle="0s", output={"fields": "auto"})
    site.connection.update(schedule="1s",
                           resources={f"r{n}": site.resource for n in range(RESOURCES)})
    publish(0)
    print("    runs   runs a second   resident   descriptors   state")
    with site.serve() as service:
        pid, turns, began = service.process.pid, runs // RESOURCES, time.monotonic()
        for turn in range(1, turns + 1):
            eventually(lambda: service.log.count(": delivered") >= turn * RESOURCES, 600)
            if turn % (turns // 5) == 0:
                done = turn * RESOURCES
                print(f"{done:8,} {done / (time.monotonic() - began):15.0f} "
                      f"{resident_mb([pid]):7.1f} MB {len(os.listdir(f'/proc/{pid}/fd')):13} "
                      f"{(site.folder / 'state' / 'state.mdb').stat().st_size / 1e6:6.1f} MB",
                      flush=True)
            publish(turn)
        assert "error" not in service.log, service.log


def main() -> None:
    server = Postgres()
    try:
        with tempfile.TemporaryDirectory(prefix="siphon-bench-") as name:
            site = Site(Path(name) / "site", PostgresWarehouse(server, Path(name)))
            site.command[0] = str(Path(sys.argv[1]).resolve())
            run(site, int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
    finally:
        server.remove()


if __name__ == "__main__":
    main()
