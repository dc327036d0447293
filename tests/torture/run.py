"""Random histories of changes and faults, and then each call of a sync failing in turn."""

import argparse
import itertools
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from tests.support.postgres import Postgres
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse, SqliteWarehouse
from tests.torture.faults import ACCEPT, FAULTS, SYNC, inject
from tests.torture.world import KINDS, World

CRASHES = "crashes"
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
            yield World(site, KINDS[seed % 4], random.Random(seed))
    finally:
        if server:
            server.remove()


def step(world: World) -> str | None:
    """Returns the name of the fault, if one has struck."""
    chance, roll = world.chance, world.chance.random()
    if chance.random() < 0.8:
        world.change(drifts=chance.random() < 0.1 and not world.reloading)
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
    return Counter(struck + [CRASHES] * world.crashes)


def sweep(task: tuple[str, int]) -> Counter[str]:
    """Each call of a kind fails in turn, and the next sync must make up for it."""
    kind, seed = task
    struck = crashes = 0
    while True:
        with new_world(seed) as world:
            for _ in range(CALLS_A_WORLD):
                world.change()
                if not inject(world, kind, struck + 1, *SYNC):
                    return Counter({f"{kind} in turn": struck, CRASHES: crashes + world.crashes})
                struck += 1
                world.check()
                world.settle()
            crashes += world.crashes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first history")
    parser.add_argument("--faults", type=int, default=2000, help="in the histories")
    parser.add_argument("--no-sweeps", action="store_true")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.faults // FAULTS_A_HISTORY)
    sweeps = [("alloc", 0), *itertools.product(["kill", "write", "full"], [2, 3])]
    with ProcessPoolExecutor() as pool:
        swept = pool.map(sweep, [] if args.no_sweeps else sweeps)
        tally = sum(itertools.chain(pool.map(history, seeds), swept), Counter[str]())
    crashes = tally.pop(CRASHES, 0)
    for name, count in tally.most_common():
        print(f"{count:6,} {name}")
    print(f"{tally.total():6,} faults, and no record lost, duplicated or wrongly deleted")
    print(f"{crashes:6,} of them ended Siphon with a crash rather than a message")


if __name__ == "__main__":
    main()
