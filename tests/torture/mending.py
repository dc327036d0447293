"""A fault at each call of `rebuild` and of `compare --repair` leaves the old table or the new."""

import itertools
from collections import Counter
from typing import Callable, ContextManager

from tests.torture.faults import SYNC, inject
from tests.torture.world import World

COMMANDS = [("rebuild", "c/r"), ("compare", "c/r", "--repair")]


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
