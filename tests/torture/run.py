"""Random histories of changes and faults, and then each call of a sync failing in turn."""

import argparse
import itertools
import os
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

from tests.support.postgres import Postgres
from tests.support.site import Site
from tests.support.sqlserver import SqlServer
from tests.support.warehouse import (PostgresWarehouse, SqliteWarehouse, SqlServerWarehouse,
                                     Warehouse)
from tests.support.web import Web
from tests.torture.capture import trial
from tests.torture.ends import SOURCES, Receiver
from tests.torture.faults import ACCEPT, FAULTS, NEED_A_TABLE, REBUILD, REPAIR, SYNC, inject
from tests.torture.mending import sweep_mending, sweep_order
from tests.torture.power import STEPS, sweep_power
from tests.torture.returning import sweep_returning
from tests.torture.world import KINDS, World

FAULTS_A_HISTORY, CALLS_A_WORLD = 50, 150
ALLOC_WORLDS = [0, 3, 6, 7, 12, 27]  # not Postgres, so that a sync is quick


@contextmanager
def new_world(seed: int) -> Iterator[World]:
    """The seeds take the kinds of resource, the destinations and the sources in turn."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="siphon-torture-")))
        warehouse: Warehouse = SqliteWarehouse(folder)
        if seed % 12 == 7:
            warehouse = Receiver(stack.enter_context(Web()))
        elif seed % 12 == 4:
            sqlserver = SqlServer(folder / "sqlserver")
            if sqlserver.stand_in:
                stack.callback(sqlserver.stand_in.server_close)
            warehouse = SqlServerWarehouse(sqlserver)
        elif seed % 3:
            server = Postgres(fsync="off")
            stack.callback(server.remove)
            warehouse = PostgresWarehouse(server, folder)
        site, (mode, parts) = Site(folder / "site", warehouse), KINDS[seed % len(KINDS)]
        source = SOURCES[0 if parts else seed % len(SOURCES)]
        yield World(site, mode, parts, random.Random(seed), source(site, stack))


def step(world: World) -> str | None:
    """Returns the name of the fault, if one has struck."""
    chance, roll = world.chance, world.chance.random()
    if chance.random() < 0.8:
        world.change(drifts=chance.random() < 0.1 and not world.reloading,
                     large=chance.random() < 0.08 and world.site.warehouse.kind != "sqlserver")
    if roll < 0.1:
        world.settle()
    elif roll < 0.13:
        world.run(*ACCEPT)
    elif roll < 0.16 and world.has_table:  # a webhook keeps what a rejected run has sent
        world.give_up_queue()
        world.run("drift", "reject", "c/r", "--yes")
    else:
        (name,) = chance.choices(list(FAULTS), [weight for weight, _ in FAULTS.values()])
        fits = world.has_table or name not in NEED_A_TABLE
        return name if fits and FAULTS[name][1](world) else None
    return None


def history(seed: int) -> Counter[str]:
    struck: list[str] = []
    try:
        with new_world(seed) as world:
            while len(struck) < FAULTS_A_HISTORY:
                struck += filter(None, [step(world)])
                world.check()
            world.settle()
    except AssertionError as failure:
        raise AssertionError(f"seed {seed}, after {struck[-5:]}: {failure}") from failure
    return Counter(struck)


def sweep(task: tuple[str, int, int, int]) -> Counter[str]:
    """Each call of a kind fails in turn, and the next sync must make up for it. Allocations are
    many, so several syncs in a row fail by them before that."""
    kind, seed, first, stride = task
    struck, in_a_row = 0, 5 if kind == "alloc" else 1
    while True:
        with new_world(seed) as world:
            for _ in range(CALLS_A_WORLD):
                world.change(large=kind != "alloc" and seed == 3)
                for tried in range(in_a_row):
                    if not inject(world, kind, first + struck * stride, *SYNC):
                        if not tried:
                            return Counter({f"{kind} in turn": struck})
                        break
                    struck += 1
                    world.check()
                world.settle()


def sweep_held(task: tuple[str, tuple[str, ...]]) -> Counter[str]:
    """The same for a sync or an accept whose runs share records with a held one."""
    kind, command = task
    struck = 0
    with new_world(42) as world:  # snapshots under `append`, into SQLite
        while True:
            for drifts in True, False:
                world.change(drifts)
                world.run(*SYNC)
            world.change()
            if not inject(world, kind, 1 + struck, *command):
                return Counter({f"{kind} in turn": struck})
            struck += 1
            world.check()
            world.settle()
            assert world.site.status()["outbox"]["bytes"] == 0, "shared records were left behind"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first history")
    parser.add_argument("--faults", type=int, default=4000, help="in the histories")
    parser.add_argument("--sweeps", nargs="*", default=["kill", "write", "full", "power", "alloc"])
    parser.add_argument("--worlds", type=int, nargs="*", default=[2, 3, 4, 7, 15, 27],
                        help="the seeds that are swept")
    parser.add_argument("--capture", type=int, default=1000, help="faults under `capture: log`")
    args = parser.parse_args()
    cores = os.cpu_count() or 1
    kinds = [kind for kind in args.sweeps if kind != "alloc"]
    works: list[tuple[Callable[[Any], Counter[str]], Iterable[Any]]] = [
        (sweep, [(kind, seed, 1, 1) for kind in kinds for seed in args.worlds]),
        (sweep, [("alloc", seed, 1 + core, cores) for seed in ALLOC_WORLDS for core in range(cores)
                 if "alloc" in args.sweeps]),
        (sweep_returning, itertools.product(kinds, [True, False])),
        (sweep_held, itertools.product(kinds, [SYNC, ACCEPT])),
        (partial(sweep_mending, new_world), itertools.product(kinds, [0, 2], [REPAIR, REBUILD])),
        (sweep_order, kinds),
        (sweep_power, range(len(STEPS) if args.sweeps else 0)),
        (trial, [(args.seed + core, args.capture // cores) for core in range(cores)
                 if args.capture]),
        (history, range(args.seed, args.seed + args.faults // FAULTS_A_HISTORY))]
    tally = Counter[str]()
    with ProcessPoolExecutor() as pool:
        pending = [pool.submit(work, task) for work, tasks in works for task in tasks]
        try:
            for each in as_completed(pending):
                tally += each.result()
                print(f"{tally.total():,} faults so far", file=sys.stderr, flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    for name, count in tally.most_common():
        print(f"{count:7,} {name}")
    print(f"{tally.total():7,} faults, and no record lost, duplicated or wrongly deleted")


if __name__ == "__main__":
    main()
