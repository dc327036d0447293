"""Random histories of changes and faults, and then each call of a sync failing in turn."""

import argparse
import itertools
import os
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Iterator

from tests.support.postgres import Postgres
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse
from tests.torture.capture import trial
from tests.torture.faults import ACCEPT, FAULTS, SYNC, inject
from tests.torture.mending import COMMANDS, sweep_mending
from tests.torture.returning import sweep_returning
from tests.torture.world import KINDS, World

FAULTS_A_HISTORY, CALLS_A_WORLD = 50, 150


@contextmanager
def new_world(seed: int) -> Iterator[World]:
    """The seeds take the kinds of resource in turn, and every third has SQLite."""
    server = Postgres(fsync="off") if seed % 3 else None
    try:
        with tempfile.TemporaryDirectory(prefix="siphon-torture-") as name:
            folder = Path(name)
            site = (Site(folder / "site", PostgresWarehouse(server, folder)) if server else
                    Site(folder / "site", SqliteWarehouse(folder)))
            yield World(site, *KINDS[seed % len(KINDS)], random.Random(seed))
    finally:
        if server:
            server.remove()


def step(world: World) -> str | None:
    """Returns the name of the fault, if one has struck."""
    chance, roll = world.chance, world.chance.random()
    if chance.random() < 0.8:
        world.change(drifts=chance.random() < 0.1 and not world.reloading,
                     large=chance.random() < 0.08)
    if roll < 0.1:
        world.settle()
    elif roll < 0.13:
        world.run(*ACCEPT)
    elif roll < 0.16:
        world.give_up_queue()
        world.run("drift", "reject", "c/r", "--yes")
    else:
        (name,) = chance.choices(list(FAULTS), [weight for weight, _ in FAULTS.values()])
        return name if FAULTS[name][1](world) else None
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
    """Each call of a kind fails in turn, and the next sync must make up for it."""
    kind, seed, first, stride = task
    struck = 0
    while True:
        with new_world(seed) as world:
            for _ in range(CALLS_A_WORLD):
                world.change(large=kind != "alloc" and seed == 3)
                if not inject(world, kind, first + struck * stride, *SYNC):
                    return Counter({f"{kind} in turn": struck})
                struck += 1
                world.check()
                world.settle()


def sweep_held(task: tuple[str, tuple[str, ...]]) -> Counter[str]:
    """The same for a sync or an accept whose runs share records with a held one."""
    kind, command = task
    struck = 0
    with new_world(12) as world:  # snapshots under `append`, into SQLite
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
    parser.add_argument("--faults", type=int, default=2000, help="in the histories")
    parser.add_argument("--sweeps", nargs="*", default=["kill", "write", "full", "alloc"])
    parser.add_argument("--capture", type=int, default=1000, help="faults under `capture: log`")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.faults // FAULTS_A_HISTORY)
    cores = os.cpu_count() or 1
    sweeps = [(kind, seed, 1, 1) for kind in ("kill", "write", "full") for seed in (2, 3)]
    sweeps += [("alloc", 0, 1 + core, cores) for core in range(cores)]
    with ProcessPoolExecutor() as pool:
        swept = pool.map(sweep, [task for task in sweeps if task[0] in args.sweeps])
        returning = pool.map(sweep_returning, itertools.product(
            [kind for kind in args.sweeps if kind != "alloc"], [True, False]))
        held = pool.map(sweep_held, itertools.product(
            [kind for kind in args.sweeps if kind != "alloc"], [SYNC, ACCEPT]))
        mending = pool.map(partial(sweep_mending, new_world), itertools.product(
            [kind for kind in args.sweeps if kind != "alloc"], [0, 1], COMMANDS))
        captured = pool.map(trial, [(args.seed + core, args.capture // cores)
                                    for core in range(cores) if args.capture])
        histories = pool.map(history, seeds)
        tally = sum(itertools.chain(histories, swept, returning, held, mending, captured),
                    Counter[str]())
    for name, count in tally.most_common():
        print(f"{count:6,} {name}")
    print(f"{tally.total():6,} faults, and no record lost, duplicated or wrongly deleted")


if __name__ == "__main__":
    main()
