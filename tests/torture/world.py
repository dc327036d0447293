"""A source that keeps changing, and a model of what the destination may and must hold."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from typing import Any, NamedTuple

from tests.support.site import Site
from tests.torture.ends import Publish, lines, replace

KINDS = [("append_dedup", False), ("overwrite", False), ("append", False), ("append", True),
         ("append_dedup", True)]  # the sync mode, and whether it is `files: new`


class Export(NamedTuple):
    values: dict[str, str]  # of all records so far. No value is ever given twice
    shape: int


class Result(NamedTuple):
    exit: int
    said: str
    damaged: bool


class World:
    """Each drift replaces the field `extra<n>`. Under `files: new` a file is taken away once Siphon
    has said that it has it, so that the outbox holds the only copy. The field `pad` is dropped,
    and only makes some runs take many blocks and transactions."""

    def __init__(self, site: Site, mode: str, parts: bool, chance: random.Random,
                 publish: Publish) -> None:
        self.publish, self.has_table = publish, site.warehouse.kind != "webhook"
        self.site, self.chance, self.parts = site, chance, parts
        self.versions = mode == "append" and self.has_table
        self.exports = [Export({}, 0)]
        self.reached = 0  # the newest export that the destination was seen to hold
        self.queued: set[int] = set()  # exports that Siphon has said it has
        self.shape = self.accepted = self.ids = self.damaged = 0
        self.reloading = self.reloaded = self.flipped = False
        self.archive = site.folder / "archive"
        self.archive.mkdir()
        site.configure(syncMode=mode, key="id", timeout="20s", transform=[{"drop": ["pad"]}])
        if self.parts:
            site.configure(path="r-*.jsonl", files="new")
        else:
            site.configure(detectDeletes=True, maxDeletes="100%")
        site.fields(v="string")
        site.drift(blockOnAdded=True)
        self.change()
        self.settle()

    def change(self, drifts: bool = False, large: bool = False) -> None:
        number, values = len(self.exports), dict(self.exports[-1].values)
        touched = self.chance.sample(sorted(values), min(len(values), self.chance.randint(1, 12)))
        for key in touched[:0 if self.parts else len(touched) // 2]:
            del values[key]
        fresh = [str(self.ids + i) for i in range(self.chance.randint(1, 5) if values else 40)]
        self.ids += len(fresh)
        touched = [key for key in touched if key in values] + fresh
        values.update({key: f"v{number}-{key}" for key in touched})
        self.shape += drifts
        self.exports.append(Export(values, self.shape))
        repeated = [] if drifts else [key for key in list(values)[-12:] if key not in touched]
        keys = touched + repeated[::3] if self.parts else list(values)
        records = [{"id": key, "v": values[key], f"extra{self.shape}": True,
                    "pad": self.chance.randbytes(large * 3_000_000 // len(keys)).hex() or "-"}
                   for key in keys]
        if self.parts:
            replace(self.site, f"r-{number:05}.jsonl", lines(records))
        else:
            self.publish(records)

    def start(self, *args: str, **environment: str) -> "subprocess.Popen[str]":
        if "accept" in args:
            self.accepted = self.shape
        usual, self.site.environment = self.site.environment, self.site.environment | environment
        process = self.site.start(*args)
        self.site.environment = usual
        return process

    def run(self, *args: str, **environment: str) -> Result:
        process = self.start(*args, **environment)
        out, said = process.communicate(timeout=120)
        damaged = self.notice_damage()
        if args[:2] == ("sync", "--json") and out.endswith("}\n") and not self.reloading:
            runs = json.loads(out)["runs"]
            if all(run["status"] != "failed" for run in runs):
                self.take_note()
        return Result(process.returncode, said, damaged)

    def notice_damage(self) -> bool:
        """When Siphon reports a run as discarded, the operator provides the files again."""
        before = self.damaged
        if self.flipped:
            self.damaged = self.site.start("events", "--json").communicate()[0].count("run.damaged")
        if self.damaged > before:
            self.expect_reload()
        return self.damaged > before

    def take_note(self) -> None:
        self.queued.add(len(self.exports) - 1)
        for path in self.site.exports.glob("r-*"):
            path.rename(self.archive / path.name)

    def give_up_queue(self) -> None:
        """What is queued is knowingly lost, and the operator provides the files again."""
        self.queued.clear()
        for path in self.archive.iterdir():
            path.rename(self.site.exports / path.name)

    def expect_reload(self) -> None:
        """Until it is over, the table may be anything that it was."""
        self.give_up_queue()
        self.reloading = self.reloaded = True
        self.accepted = self.shape

    def lose_state(self) -> None:
        self.expect_reload()
        shutil.rmtree(self.site.folder / "state")
        self.flipped, self.damaged = False, 0

    def rows(self, table: str = "r") -> list[tuple[Any, ...]]:
        there = self.site.warehouse.columns(table)
        return self.site.warehouse.query(
            f"SELECT external_id, data, {'v, _siphon_deleted_at' if table == 'r' else '0, 0'} "
            f"FROM {table} ORDER BY _siphon_synced_at") if there else []

    def check(self, settled: bool = False) -> None:
        """It holds one whole export, no older than before, of a shape that was accepted.
        A webhook gets a run in several requests, and so has that only in the end."""
        self.notice_damage()
        rows = self.rows()
        assert all(data["v"] == value for _, data, value, _ in rows), "a row is mixed up"
        logs = [rows, self.rows("_siphon_raw.r") if self.site.warehouse.kind == "postgres" else []]
        for log in logs[:1 if self.reloaded else 2]:
            counts = Counter(json.dumps(data, sort_keys=True) for _, data, *_ in log)
            assert max(counts.values(), default=1) == 1, f"duplicated: {counts.most_common(1)}"
        if self.reloading or not (settled or self.has_table):
            return
        live = {key: value for key, _, value, deleted in rows if not deleted}
        held = [i for i, export in enumerate(self.exports) if export.values == live]
        assert held, "the table is none of the exports: a record is lost or wrongly deleted"
        assert held[0] >= self.reached, "the table has gone back"
        assert self.exports[held[0]].shape <= self.accepted, "drift went through unaccepted"
        self.reached = held[0]

    def settle(self) -> None:
        """Without faults, and with no more than the documented steps, nothing is missing."""
        for _ in range(len(self.exports) + 5):
            result = self.run("sync", "--json")
            if self.flipped and re.search(r"state is damaged|state\.(damaged|newer)", result.said):
                self.lose_state()
            elif "[ledger.ahead]" in result.said and self.reloading:
                self.run("sync", "--take-over", "--yes")
            elif result.exit == 3:
                self.run("drift", "accept", "c/r")
            elif not result.damaged:
                break
        assert result.exit == 0, result.said
        self.reloading = False
        self.check(settled=True)
        assert self.reached == len(self.exports) - 1, "the last export has not arrived"
        logged = {value for _, _, value, _ in self.rows()}
        # Every file is provided again after a loss, whereas an old snapshot is gone.
        due = range(len(self.exports)) if self.parts else self.queued
        for number in due if self.versions else []:
            assert logged >= set(self.exports[number].values.values()), f"run {number} was lost"
