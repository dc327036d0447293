"""Recall and false alarms of value drift on seeded tables. Usage: values_seeded.py SIPHON [SEED]

Each trial loads a calm history, in which prices move, counters grow, stamps advance, records are
edited and weekends are quiet. From that state it tries each fault in turn. A fault is found if its
run has a finding of the right kind that names a right field. Any finding in a calm run, or on a
field that the fault left alone, is a false alarm.

Faults that only an earlier value of the same record can show are not tried without keys.
"""

import datetime
import random
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from tests.bench.renames import word
from tests.bench.values_history import Finding, Site

SETTINGS = ["snapshots", "recurring increments", "new records", "no key"]
RECURRING = SETTINGS[:2]
SIZES = {20: 2, 100: 2, 1000: 1, 100_000: 1}  # and the trials of each, for each setting
LARGE, LARGE_SETTINGS = 100_000, ["snapshots", "new records"]  # which take most of the time
START = datetime.datetime(2025, 5, 26)  # so that the faults come on days that could be months
Table = dict[str, list[str]]


class Source:
    """Work orders, as they are from one day to the next."""

    def __init__(self, chance: random.Random, setting: str, size: int) -> None:
        self.chance, self.setting, self.size, self.day = chance, setting, size, 0
        self.churn, self.scale = chance.uniform(0.01, 0.1), 10 ** chance.randint(1, 3)
        self.cities = [word(chance).title() for _ in range(chance.randint(5, 12))]
        self.countries = [word(chance)[:3].upper() for _ in range(chance.randint(4, 8))]
        self.names = [word(chance).title() + chance.choice(["", "", "é", "ø"]) for _ in range(900)]
        self.table = self.make(0, size)

    def make(self, first: int, count: int) -> Table:
        r, today = self.chance, START + datetime.timedelta(days=self.day)
        days = [str((today + datetime.timedelta(days=n)).date()) for n in range(-400, 60)]
        makers: dict[str, Callable[[], str]] = {
            "status": lambda: r.choice(["open", "open", "closed", "closed", "waiting"]),
            "city": lambda: r.choice(self.cities),
            "country": lambda: r.choice(self.countries),
            "name": lambda: f"{r.choice(self.names)} {r.choice(self.names)}",
            "zip": lambda: f"{r.randrange(100, 20000):05d}",
            "amount": lambda: f"{self.scale * r.lognormvariate(0, 0.6):.2f}",
            "price": lambda: f"{r.uniform(20, 400):.2f}",
            "qty": lambda: str(r.randint(1, 30)),
            "total": lambda: str(r.randint(2000, 90000)),
            "due": lambda: r.choice(days),
            "opened": lambda: f"{r.choice(days[:400])}T{r.randrange(24):02d}:{r.randrange(60):02d}",
            "noted": lambda: r.choice(days[398:401]),
            "note": lambda: r.choice(self.names) if r.random() < 0.3 else "",
        }
        return {"id": [f"WO-{1000 + n}" for n in range(first, first + count)],
                **{name: [make() for _ in range(count)] for name, make in makers.items()},
                "updated": [today.isoformat()] * count}

    def next(self, quiet: bool) -> Table:
        r, table, first = self.chance, self.table, (self.day + 1) * 2 * self.size
        self.day += 1
        if self.setting == "new records":
            share = r.uniform(0.3, 0.5) if quiet else r.uniform(0.9, 1.2)
            return self.make(first, int(self.size * share))
        market, fresh = r.gauss(1, 0.02), self.make(first, max(1, int(self.size * self.churn)))
        table["price"] = [f"{float(x) * market * r.gauss(1, 0.01):.2f}" for x in table["price"]]
        table["total"] = [str(int(x) + r.randrange(300)) for x in table["total"]]
        table["updated"] = fresh["updated"][:1] * len(table["id"])
        for name in ("status", "amount", "qty", "due", "note"):
            for value in fresh[name]:
                table[name][r.randrange(self.size)] = value
        for name, values in table.items():
            values += fresh[name][:max(1, self.size // 100)]
        rows = range(len(table["id"]))
        return pick(table, [n for n in rows if self.setting != RECURRING[1] or r.random() < 0.8])


def pick(table: Table, rows: list[int]) -> Table:
    return {name: [values[n] for n in rows] for name, values in table.items()}


@dataclass(frozen=True)
class Fault:
    kind: str
    name: str
    apply: Callable[[Table, random.Random], Table]  # gives the fields that it changes
    needs_keys: bool = False


def each(field: str, change: Callable[[str], str],
         share: float = 1) -> Callable[[Table, random.Random], Table]:
    def apply(table: Table, chance: random.Random) -> Table:
        rows = range(len(table[field]))
        hit = set(chance.sample(rows, round(share * len(rows))))
        return {field: [change(x) if n in hit else x for n, x in enumerate(table[field])]}
    return apply


def rotate(*fields: str) -> Callable[[Table, random.Random], Table]:
    return lambda table, _: {name: table[fields[n - 1]] for n, name in enumerate(fields)}


def turn(date: str) -> str:
    return f"{date[:4]}-{date[8:]}-{date[5:7]}" if int(date[8:]) <= 12 else date


def later(time: str) -> str:
    return (datetime.datetime.fromisoformat(time) + datetime.timedelta(hours=5)).isoformat()


FAULTS = [
    Fault("swapped", "two codes", rotate("city", "country")),
    Fault("swapped", "two numbers that move", rotate("price", "total")),
    Fault("swapped", "a shift", rotate("status", "city", "country", "name")),
    Fault("scaled", "by 100", each("amount", lambda x: f"{float(x) * 100:.0f}")),
    Fault("scaled", "by 0.001, moving", each("price", lambda x: f"{float(x) / 1000:.5f}")),
    Fault("scaled", "by 2.54", each("amount", lambda x: f"{float(x) * 2.54:.2f}")),
    Fault("scaled", "by -1", each("amount", lambda x: "-" + x)),
    Fault("jumped", "wrong records", lambda t, r: {"total": r.sample(t["total"], len(t["id"]))},
          needs_keys=True),
    Fault("jumped", "a total falls", lambda t, r: {
        "total": [str(int(int(x) * r.uniform(0.3, 0.85))) for x in t["total"]]}, needs_keys=True),
    Fault("dates", "day and month", lambda t, _: {
        name: [turn(x) for x in t[name]] for name in ("due", "noted")}),
    Fault("dates", "five hours", each("opened", later), needs_keys=True),
    Fault("flattened", "zero in 60%", each("amount", lambda _: "0", 0.6)),
    Fault("flattened", "1900-01-01", each("due", lambda _: "1900-01-01")),
    Fault("blanked", "in 50%", each("city", lambda _: "", 0.5)),
    Fault("blanked", "in 95%", each("amount", lambda _: "", 0.95)),
    Fault("unfit", "too long in 40%", each("qty", lambda x: str(20250000 + int(x)), 0.4)),
    Fault("recoded", "to initials", each("status", lambda x: x[0].upper())),
    Fault("recoded", "the key", each("id", lambda x: x.lower().replace("-", ""))),
    Fault("garbled", "Latin-1", each("name", lambda x: x.encode().decode("latin-1"))),
    Fault("garbled", "cut", each("name", lambda x: x[:10])),
    Fault("garbled", "zeros", each("zip", lambda x: x.lstrip("0"))),
    Fault("garbled", "decimals", each("price", lambda x: x.split(".")[0])),
    Fault("volume", "a twentieth", lambda t, _: pick(t, list(range(len(t["id"]) // 20)))),
    Fault("repeated", "a third", lambda t, _: pick(
        t, [n - (n % 3 == 2) for n in range(len(t["id"]))])),
]


def write(path: Path, table: Table) -> None:
    path.write_text("\n".join(map(",".join, [list(table), *zip(*table.values())])) + "\n")


def load(siphon: str, setting: str, calm: list[Table],
         faulty: Iterator[Table]) -> Iterator[list[list[Finding]]]:
    """Gives the alarms of the calm runs, and then those of each faulty run in turn."""
    increments = setting in ("recurring increments", "new records")
    with tempfile.TemporaryDirectory(prefix="siphon-values-") as name:
        folder, saved = Path(name) / "site", Path(name) / "saved"
        folder.mkdir()
        site = Site(siphon, folder, {
            "path": "*.csv", "files": "new" if increments else "latest",
            **({} if setting == "no key" else {"key": "id"}),
            "output": {"fields": {"qty": "number(4,0)"}}})
        for number, table in enumerate(calm):
            write(folder / f"{number * increments:02}.csv", table)
            site.sync()
        yield (before := site.alarms())
        shutil.copytree(folder, saved)
        for table in faulty:
            write(folder / f"{len(calm) * increments:02}.csv", table)
            site.run("sync")
            yield site.alarms()[len(before):]
            shutil.rmtree(folder)
            shutil.copytree(saved, folder)


def trial(siphon: str, setting: str, size: int, seed: str) -> Counter[tuple[str, str]]:
    chance, counts = random.Random(seed), Counter[tuple[str, str]]()
    source, large = Source(chance, setting, size), size >= LARGE
    calm = [pick(source.table, list(range(size)))]
    calm += [source.next(quiet=day % 7 > 4) for day in range(1, 8 if large else 15)]
    last = source.next(quiet=False)
    faults = [fault for fault in FAULTS if (setting in RECURRING or not fault.needs_keys) and
              (setting != "no key" or (fault.kind != "repeated" and fault.name != "the key"))]
    faults = chance.sample(faults, 3) if large else faults
    changes = [fault.apply(last, chance) for fault in faults]
    runs = load(siphon, setting, calm, ({**last, **change} for change in changes))
    counts["calm", "runs"] += len(calm) - 1
    for alarm in next(runs):
        counts.update((kind, "false") for kind in {finding["kind"] for finding in alarm})
    for fault, change, alarms in zip(faults, changes, runs):
        findings = [finding for alarm in alarms for finding in alarm]
        near = [each for each in findings
                if set(each["fields"]) & set(change) or len(change) == len(last)]
        found = any(finding["kind"] == fault.kind for finding in near)
        counts.update([(fault.kind, "tried")] + [(fault.kind, "found")] * found)
        counts.update((finding["kind"], "false") for finding in findings if finding not in near)
        if not found:
            instead = near[0]["kind"] if near else "nothing"
            counts["missed", f"{fault.kind}, {fault.name}, {size} records: {instead}"] += 1
    return counts


def report(totals: dict[str, Counter[tuple[str, str]]]) -> None:
    print(f"{'recall (false alarms)':22}" + "".join(f"{setting:>22}" for setting in totals))
    kinds = list(dict.fromkeys(fault.kind for fault in FAULTS))
    for group in [[kind] for kind in kinds] + [kinds]:
        cells = []
        for total in totals.values():
            found, tried, false = (sum(total[kind, what] for kind in group)
                                   for what in ("found", "tried", "false"))
            cells.append(f"{found / tried:.2f} of {tried:3} ({false})" if tried else "-")
        print(f"  {'all' if group == kinds else group[0]:20}" + "".join(f"{x:>22}" for x in cells))
    print(f"  {'calm runs':20}" + "".join(f"{x['calm', 'runs']:22}" for x in totals.values()))
    for setting, total in totals.items():
        for (what, miss), count in sorted(total.items()):
            if what == "missed":
                print(f"  missed {count} in {setting}: {miss}")


def main() -> None:
    siphon, seed = str(Path(sys.argv[1]).resolve()), sys.argv[2] if len(sys.argv) > 2 else "1"
    totals = {setting: Counter[tuple[str, str]]() for setting in SETTINGS}
    with ProcessPoolExecutor() as workers:
        trials = [(setting, workers.submit(trial, siphon, setting, size,
                                           f"{seed}/{setting}/{size}/{number}"))
                  for size in sorted(SIZES, reverse=True) for setting in SETTINGS
                  for number in range(SIZES[size]) if size < LARGE or setting in LARGE_SETTINGS]
        for setting, counts in trials:
            totals[setting] += counts.result()
    report(totals)


if __name__ == "__main__":
    main()
