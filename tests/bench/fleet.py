"""One home under many simulated sites, beside an idle service. Usage: fleet.py SIPHON [SITES]"""

import http.client
import json
import os
import ssl
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tests.support.home import Home
from tests.support.pki import Identity
from tests.support.postgres import Postgres
from tests.support.service import Service, eventually
from tests.support.site import Site
from tests.support.warehouse import SqliteWarehouse

HEARTBEAT, ROUNDS = 60, 4


def cpu_seconds(service: Service) -> float:
    """Of the process, its children, and those that have ended."""
    ticks = 0
    for pid in [service.process.pid, *service.children()]:
        ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:17]))
    return ticks / os.sysconf("SC_CLK_TCK")


def resident_mb(pids: list[int]) -> float:
    return sum(int(line.split()[1]) for pid in pids
               for line in Path(f"/proc/{pid}/status").read_text().splitlines()
               if line.startswith("VmRSS:")) / 1000


def call(home: Home, identity: Identity, path: str, body: str) -> Any:
    """As a real site does, on a new connection."""
    context = ssl.create_default_context(cafile=home.ca)
    context.load_cert_chain(*identity)
    connection = http.client.HTTPSConnection("localhost", home.port, context=context)
    connection.request("POST", path, body, {"Siphon-Instance": "1"})
    answer = connection.getresponse()
    assert answer.status == 200
    content = json.load(answer)
    connection.close()
    return content


def beat(home: Home, identity: Identity, body: str, due: float) -> float:
    """Returns how late the answer came."""
    time.sleep(max(0, due - time.monotonic()))
    call(home, identity, "/v1/heartbeat", body)
    return time.monotonic() - due


def percentiles(waits: list[float]) -> str:
    waits = sorted(waits)
    return (f"median {waits[len(waits) // 2] * 1000:.0f} ms, "
            f"99th percentile {waits[len(waits) * 99 // 100] * 1000:.0f} ms")


def decide(home: Home, site: Site, identities: list[Identity], pool: ThreadPoolExecutor) -> None:
    """All are held by one change. Each reports its order done, and is then well again."""
    well = json.dumps(site.status())
    site.export([{"id": 1}])
    site.run("sync", "c/r0", exit=3)
    held, count = json.dumps(site.status()), len(identities)
    reached: dict[int, float] = {}
    began = time.monotonic()

    def visit(turn: int) -> float:
        due, n = began + turn * HEARTBEAT / count, turn % count
        time.sleep(max(0, due - time.monotonic()))
        answer = call(home, identities[n], "/v1/heartbeat", well if n in reached else held)
        late = time.monotonic() - due
        for order in answer["orders"]:
            if json.loads(order["order"])["site"]:
                reached[n] = time.monotonic()
                done = {"id": order["id"], "type": "order.done", "data": {"orderId": order["id"]}}
                call(home, identities[n], "/v1/events", json.dumps({"events": [done]}))
        return late

    waits = pool.map(visit, range(count * 3))
    time.sleep(HEARTBEAT + 1)
    change, decided = home.change(), time.monotonic()
    home.order("accept", "--drift", change, "--standing")
    signed = time.monotonic()
    print(f"one decision: signed in {signed - decided:.1f} s; answer: {percentiles(list(waits))}\n"
          f"  reached {len(reached):,} sites in {max(reached.values()) - decided:.0f} s")


def run(home: Home, site: Site, count: int) -> None:
    authority = home.authority()
    identities = [authority.issue(f"site-{n}") for n in range(count)]
    site.export([{"id": 1}])
    site.configure(settle="0s")
    site.connection["resources"] = {f"r{n}": site.resource for n in range(5)}
    with home.serve() as receiver:
        home.enroll(site)
        home.trust(site)
        with site.serve() as agent, ThreadPoolExecutor(32) as pool:
            time.sleep(10)
            body, began = json.dumps(site.status()), time.monotonic()
            before = cpu_seconds(receiver), cpu_seconds(agent)
            waits = list(pool.map(
                lambda n: beat(home, identities[n % count], body, began + n * HEARTBEAT / count),
                range(count * ROUNDS)))
            span = time.monotonic() - began
            print(f"home, {count:,} sites for {span:.0f} s, heartbeats of {len(body):,} bytes\n"
                  f"  answer: {percentiles(waits)}\n"
                  f"  {(cpu_seconds(receiver) - before[0]) / span:.0%} of a core, "
                  f"{resident_mb([receiver.process.pid, *receiver.children()]):.0f} MB resident\n"
                  f"idle service: {(cpu_seconds(agent) - before[1]) / span:.3%} of a core, "
                  f"{resident_mb([agent.process.pid]):.1f} MB resident")
            began = time.monotonic()
            tally = home.run("sites").stdout.partition("\n")[0]
            print(f"home sites, in {time.monotonic() - began:.2f} s: {tally}")
            assert not home.events("site.silent")
            site.export([{"id": 1, "added": 1}])
            began = time.monotonic()
            site.run("sync")
            eventually(lambda: home.events("schema.drift"))
            print(f"from a sync with drift to `home events`: {time.monotonic() - began:.1f} s")
            decide(home, site, identities, pool)


def main() -> None:
    server = Postgres()
    try:
        with tempfile.TemporaryDirectory(prefix="siphon-bench-") as name:
            folder = Path(name)
            home = Home(folder / "home", server)
            site = Site(folder / "site", SqliteWarehouse(folder))
            home.command[0] = site.command[0] = str(Path(sys.argv[1]).resolve())
            run(home, site, int(sys.argv[2]) if len(sys.argv) > 2 else 5000)
    finally:
        server.remove()


if __name__ == "__main__":
    main()
