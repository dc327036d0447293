"""A workbook of a million rows, beside openpyxl. Usage: workbook.py SIPHON"""

import hashlib
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl

from tests.bench.database import timed
from tests.bench.load import heap_kb
from tests.support.site import Site
from tests.support.warehouse import SqliteWarehouse

ROWS = 1_000_000
NAMES = ["id", "code", "name", "amount", "qty", "due"]
SPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
SHARED = (b'<Override PartName="/xl/sharedStrings.xml" ContentType="application/vnd.'
          b'openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/>')


def write(path: Path) -> None:
    """As Excel does, with shared strings, all of which differ. XlsxWriter would take minutes."""
    seed = openpyxl.Workbook()
    seed.worksheets[0].append(["text"])
    seed.worksheets[0]["A1"].number_format = "yyyy-mm-dd"
    seed.save(path.with_name("seed.xlsx"))
    sheet, strings = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
    with zipfile.ZipFile(path.with_name("seed.xlsx")) as small, \
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as large:
        for name in set(small.namelist()) - {sheet, strings}:
            large.writestr(name, small.read(name).replace(b"</Types>", SHARED + b"</Types>"))
        texts = (text for n in range(ROWS)
                 for text in (f"C-{n}", hashlib.sha1(str(n).encode()).hexdigest()))
        large.writestr(strings, f"<sst {SPACE}>" + "".join(
            f"<si><t>{text}</t></si>" for text in [*NAMES, *texts]) + "</sst>")
        header = "".join(f'<c r="{"ABCDEF"[i]}1" t="s"><v>{i}</v></c>' for i in range(len(NAMES)))
        large.writestr(sheet, (
            f'<worksheet {SPACE}><dimension ref="A1:F{ROWS + 1}"/><sheetData><row r="1">{header}'
            "</row>") + "".join(
            f'<row r="{n}"><c r="A{n}"><v>{n}</v></c><c r="B{n}" t="s"><v>{2 * n + 2}</v></c>'
            f'<c r="C{n}" t="s"><v>{2 * n + 3}</v></c><c r="D{n}"><v>{n * 37 % 99999 / 100:.17g}'
            f'</v></c><c r="E{n}"><v>{n % 97}</v></c><c r="F{n}" s="1"><v>{46000 + n % 365}</v>'
            "</c></row>" for n in range(2, ROWS + 2)) + "</sheetData></worksheet>")


def main() -> None:
    """With its destination away, a sync ends once the run is sealed and has passed the gate."""
    with tempfile.TemporaryDirectory(prefix="siphon-bench-") as folder:
        site = Site(Path(folder) / "site", SqliteWarehouse(Path(folder) / "away"))
        site.command = [str(Path(sys.argv[1]).resolve())]
        site.configure(path="r.xlsx", output={"fields": "auto"})
        write(site.exports / "r.xlsx")
        began, peak, sync = time.monotonic(), 0, site.start("sync")
        while sync.poll() is None:
            with suppress(OSError):
                peak = max(peak, heap_kb(sync.pid))
            time.sleep(0.01)
        ours = time.monotonic() - began
        assert "queued, 1,000,000 read" in sync.communicate()[0]
        book = openpyxl.load_workbook
        theirs = timed(lambda: sum(1 for _ in book(site.exports / "r.xlsx", read_only=True)
                                   .worksheets[0].values))
        print(f"{ROWS:,} rows: Siphon {ours:.1f} s and {peak / 1000:.0f} MB of heap, openpyxl "
              f"{theirs:.1f} s, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
