"""A power loss at each point of a site's first commands, and of those that replace its files."""

import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.site import Site, items
from tests.support.warehouse import SqliteWarehouse
from tests.torture.faults import armed

STEPS = [("secret", "set", "kept"), ("sync",), ("secret", "rotate"), ("sync",),
         ("state", "compact"), ("state", "backup", "saved"), ("state", "restore", "saved")]


def take(site: Site, step: int, **fault: str) -> bool:
    """Whether it said that it was done. A file is then taken away, and only Siphon has it."""
    if STEPS[step] == ("sync",):
        site.export(items([step]), f"r-{step}.jsonl")
    usual, site.environment = site.environment, site.environment | fault
    process = site.start(*STEPS[step])
    site.environment = usual
    said = process.communicate("value", timeout=120)[1]
    assert process.returncode in (0, -9), f"{STEPS[step]} under {fault}: {said}"
    for path in site.exports.iterdir() if process.returncode == 0 else []:
        path.unlink()
    return process.returncode == 0


def sweep_power(step: int) -> Counter[str]:
    """The last loss is after the command has ended."""
    with tempfile.TemporaryDirectory(prefix="siphon-torture-") as name:
        folder, before = Path(name) / "now", Path(name) / "before"
        site = Site(folder / "site", SqliteWarehouse(folder))
        site.configure(path="r-*.jsonl", files="new")
        assert all(take(site, earlier) for earlier in range(step))
        shutil.copytree(folder, before)
        for number in itertools.count(1):
            done = take(site, step, **armed("power", number, folder / "struck"))
            assert done or take(site, step)
            assert [each["name"] for each in site.json("secret", "list")["secrets"]] == ["kept"]
            site.run("state", "verify")
            site.run("sync")
            synced = [str(at) for at in range(step + 1) if STEPS[at] == ("sync",)]
            assert not synced or sorted(site.live()) == synced, f"power {number} of {STEPS[step]}"
            if done:
                break
            shutil.rmtree(folder)
            shutil.copytree(before, folder)
    return Counter({"power in turn": number})


if __name__ == "__main__":
    print(sum(map(sweep_power, range(len(STEPS))), Counter[str]()))
