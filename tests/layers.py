"""Fails on an include that points up or round, by the table in docs/architecture.md."""

import graphlib
import re
import sys
from pathlib import Path
from typing import Iterator

KNOW_KEYS = ("agent/state", "storage")


def read_rows(root: Path) -> dict[str, int]:
    table = (root / "docs" / "architecture.md").read_text()
    return {folder: int(row) for row, folder in re.findall(r"^\| (\d+) \| `(.+?)` \|", table, re.M)}


def problems(root: Path) -> Iterator[str]:
    rows = read_rows(root)
    headers: dict[str, list[str]] = {}
    for path in sorted(path for top in {folder.split("/")[0] for folder in rows}
                       for path in (root / top).rglob("*.[ch]")):
        name, text = path.relative_to(root), path.read_text()
        folder = str(name.parent)
        if folder not in rows:
            yield f"{name}: its folder is not in the table"
            continue
        if folder not in KNOW_KEYS and re.search(r"\b(key_of|key_at|job_key)\(", text):
            yield f"{name}: only {' and '.join(KNOW_KEYS)} may know the store's keys"
        included = re.findall(r'^#include "(.+\.h)"', text, re.M)
        for header in included:
            target = str(Path(header).parent)
            if target != folder and rows.get(target, 0) <= rows[folder]:
                yield f"{name}: {header} is not in a row below {folder}"
        if path.suffix == ".h":
            headers[str(name)] = included
    try:
        graphlib.TopologicalSorter(headers).prepare()
    except graphlib.CycleError as cycle:
        yield "these include each other: " + ", ".join(cycle.args[1][1:])


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(__file__).resolve().parents[1])) or None)
