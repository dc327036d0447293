"""Many parents, and a tap beside the same records in a file. Usage: apis.py SIPHON"""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.bench.load import heap_kb, records
from tests.support.site import Site
from tests.support.warehouse import SqliteWarehouse
from tests.support.web import Answer, Request, Web

PARENTS, RECORDS = 100_000, 5_000_000


def measure(site: Site, expected: int) -> tuple[float, str]:
    """Its own CPU time, without its children's, and its heap."""
    peak, ticks, sync = 0, 0, site.start("sync", "c/r")
    while sync.poll() is None:
        with suppress(OSError):
            peak = max(peak, heap_kb(sync.pid))
            ticks = sum(map(int, Path(f"/proc/{sync.pid}/stat").read_text().split()[13:15]))
        time.sleep(0.01)
    said = sync.communicate()
    assert f"delivered, {expected:,} read" in said[0], said
    cpu = ticks / os.sysconf("SC_CLK_TCK")
    return cpu, f"{cpu:.1f} s of CPU and {peak / 1000:.0f} MB of heap"


def new_site(folder: Path) -> Site:
    site = Site(folder, SqliteWarehouse(folder))
    site.command = [str(Path(sys.argv[1]).resolve())]
    site.config["destinations"]["warehouse"].update(data=False)
    return site


def parents(folder: Path) -> None:
    def answer(request: Request) -> Answer:
        web.requests.clear()
        return Answer([{"id": i, "rev": i} for i in range(PARENTS)] if request.path == "/orders"
                      else [{"n": n, "sku": f"part {n}", "qty": 2.5} for n in range(10)])
    site = new_site(folder / "parents")
    with Web() as web:
        web.answer = answer
        site.source({"type": "http", "url": web.url}, path="/orders/{id}/lines", forEach="orders",
                    key=["_parent.id", "n"], detectDeletes=True, output={"fields": "auto"})
        site.connection["resources"]["orders"] = {"path": "/orders", "key": "id"}
        print(f"{PARENTS:,} parents of ten children: {measure(site, 10 * PARENTS)[1]}")


def tap(folder: Path) -> None:
    file, tapped = new_site(folder / "file"), new_site(folder / "tap")
    with open(file.exports / "r.jsonl", "w") as lines, open(folder / "messages", "w") as messages:
        for line in map(json.dumps, records(RECORDS, 10)):
            print(line, file=lines)
            print(f'{{"type": "RECORD", "stream": "r", "record": {line}}}', file=messages)
    file.configure(output={"fields": "auto"})
    tapped.source({"type": "singer", "command": ["sh", "-c", "exec cat ../messages"],
                   "catalogOption": "none"}, key="id", output={"fields": "auto"})
    (theirs, of_file), (ours, of_tap) = measure(file, RECORDS), measure(tapped, RECORDS)
    print(f"{RECORDS:,} records from a file: {of_file}\nfrom a tap: {of_tap}, "
          f"{ours / theirs:.2f} times as much")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="siphon-bench-") as scratch:
        parents(Path(scratch))
        tap(Path(scratch))
