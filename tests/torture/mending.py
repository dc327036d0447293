"""A fault at each call of what mends a table leaves the old table or the new."""

import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Callable, ContextManager

from tests.support.home import Home
from tests.support.postgres import Postgres
from tests.support.site import Site
from tests.support.warehouse import SqliteWarehouse
from tests.torture.faults import SYNC, armed, inject
from tests.torture.world import World


def sweep_mending(new_world: Callable[[int], ContextManager[World]],
                  task: tuple[str, int, tuple[str, ...]]) -> Counter[str]:
    kind, seed, command = task
    with new_world(seed) as world:
        site = world.site
        right = site.rows("external_id, v")
        for number in itertools.count(1):
            site.warehouse.query("UPDATE r SET v = 'by hand' WHERE external_id LIKE '%1'")
            wrong = site.rows("external_id, v")
            struck = inject(world, kind, number, *command)
            assert site.rows("external_id, v") in (right, wrong), f"{kind} {number} of {command}"
            assert world.run(*SYNC).exit == world.run(*command).exit == 0
            assert site.rows("external_id, v") == right != wrong
            if not struck:
                break
    return Counter({f"{kind} in turn": number - 1})


def hold_for_repair(site: Site, home: Home) -> None:
    """Amounts turn into cents, and home's order to repair that lies in the file `orders`."""
    home.sign_offline(site)
    home.trust(site)
    site.configure(extraction={"valueDrift": {"mode": "pause"}})
    site.fields(amount="number")
    for factor in 1, 100:
        site.export({"id": i, "amount": (i + 11) * factor} for i in range(30))
        site.run("sync", exit=0 if factor == 1 else 3)
    home.hear(site)
    home.order("accept", "--drift", home.change(), "--repair")
    home.run("export", "plant-7", str(site.folder / "orders"))


def sweep_order(kind: str) -> Counter[str]:
    """No amount is ever in cents. The order is carried out once, or refused for the fault."""
    server = Postgres(fsync="off")
    try:
        with tempfile.TemporaryDirectory(prefix="siphon-torture-") as name:
            folder, before = Path(name) / "now", Path(name) / "before"
            site = Site(folder / "site", SqliteWarehouse(folder))
            hold_for_repair(site, Home(Path(name) / "home", server))
            right, usual = site.column("amount"), site.environment
            shutil.copytree(folder, before)
            for number in itertools.count(1):
                site.environment = usual | armed(kind, number, folder / "struck")
                site.start("report", "import", "orders").communicate(timeout=120)
                site.environment = usual
                assert site.column("amount") == right, f"{kind} {number}"
                site.run("report", "import", "orders")
                refused = site.events("order.refused")
                site.run(*(("drift", "accept", "c/r", "--repair") if refused else ("sync",)))
                assert site.column("amount") == right and site.live()["0"]["amount"] == 1100
                assert len(refused + site.events("order.done")) == 1, f"{kind} {number}"
                if not (folder / "struck").exists():
                    break
                shutil.rmtree(folder)
                shutil.copytree(before, folder)
    finally:
        server.remove()
    return Counter({f"{kind} in turn": number - 1})
