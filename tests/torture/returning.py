"""Records that keep returning to earlier values, which a stale key index would take for unchanged.
The destination is a webhook, which has no ledger to lean on, or SQLite."""

import itertools
import random
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from tests.support.site import Site
from tests.support.warehouse import SqliteWarehouse
from tests.support.web import Web
from tests.torture.faults import armed


def received(web: Web) -> dict[str, Any]:
    latest = {record["externalId"]: record["data"]
              for request in web.requests for record in request.json()["records"]}
    return {key: data for key, data in latest.items() if data}


def sweep_returning(task: tuple[str, bool]) -> Counter[str]:
    """Each call of a kind fails in turn, and the source changes before the next sync."""
    (kind, webhook), chance = task, random.Random(0)
    with tempfile.TemporaryDirectory(prefix="siphon-torture-") as name, Web() as web:
        site = Site(Path(name) / "site", SqliteWarehouse(Path(name)))
        site.configure(detectDeletes=True, maxDeletes="100%")
        if webhook:
            site.config["destinations"]["warehouse"] = {
                "type": "webhook", "url": web.url, "batchSize": 3}
        usual = site.environment
        for number in itertools.count(1):
            mark = site.folder / f"struck-{number}"
            fault = armed(kind, number, mark)
            for site.environment in usual | fault, usual:
                records = {str(key): {"id": key, "v": chance.choice("ab")}
                           for key in chance.sample(range(12), 9)}
                site.export(records.values())
                said = site.start("sync").communicate(timeout=120)
                if site.environment is usual:
                    assert (received(web) if webhook else site.live()) == records, (fault, said)
            if not mark.exists():
                break
    return Counter({f"{kind} in turn": number - 1})
