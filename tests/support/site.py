"""One installation of the real binary: a folder with a configuration, exports and a state."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Iterable

from tests.support.service import Service
from tests.support.warehouse import Row, Warehouse

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("SIPHON", "build/siphon")
DYNAMIC = ROOT / "build" / "siphon"
UNSANITIZED = DYNAMIC if "sanitized" in BINARY.parts else BINARY
DIST = ROOT / "build" / "dist"
SHARED = ROOT.parent / "shared" / "data"


def items(ids: Iterable[Any], value: Any = "a") -> list[dict[str, Any]]:
    return [{"id": i, "v": value} for i in ids]


def records(count: int = 30, **fields: str) -> list[dict[str, Any]]:
    """Each field has values of its own, which begin with the text that is given for it."""
    return [{"id": i, **{name: f"{prefix}-{i * 7919}" for name, prefix in fields.items()}}
            for i in range(count)]


class Installation:
    """A folder with a configuration, in which the binary is run."""

    def __init__(self, folder: Path, config: dict[str, Any], file: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.config = config
        self.file = folder / file
        self.command = [str(BINARY)]
        self.environment = {**os.environ, "ASAN_OPTIONS": "exitcode=99",
                            "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
        self.environment.pop("SIPHON_CONFIG", None)
        self.writes_config = True

    def save(self) -> None:
        text = json.dumps(self.config, indent=1, ensure_ascii=False)
        if self.writes_config and not (self.file.exists() and self.file.read_text() == text):
            self.file.write_text(text)

    def start(self, *args: str, output: int = subprocess.PIPE) -> "subprocess.Popen[str]":
        self.save()
        return subprocess.Popen([*self.command, *args], cwd=self.folder, env=self.environment,
                                text=True, stdin=subprocess.PIPE, stdout=output, stderr=output)

    def run(self, *args: str, exit: int = 0, stdin: str = "") -> "subprocess.CompletedProcess[str]":
        process = self.start(*args)
        out, err = process.communicate(stdin, timeout=300)
        assert process.returncode == exit, f"{args} gave {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, exit, out, err)

    def json(self, *args: str, exit: int = 0) -> Any:
        return json.loads(self.run(*args, "--json", exit=exit).stdout)

    def fails(self, code: str, *args: str, exit: int = 1) -> str:
        """What a command that must fail with `code` says."""
        said = self.run(*(args or ["sync"]), exit=exit).stderr
        assert f"[{code}]" in said, said
        return said

    def events(self, kind: str | None = None) -> list[Any]:
        events = map(json.loads, self.run("events", "--json").stdout.splitlines())
        return [event for event in events if kind in (None, event["type"])]

    def serve(self) -> Service:
        return Service(lambda log: self.start("serve", output=log), self.folder / "log")


class Site(Installation):
    """Has one connection, `c`, with the resource `r` unless a test says otherwise."""

    def __init__(self, folder: Path, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.exports = folder / "exports"
        self.exports.mkdir(parents=True)
        self.resource: dict[str, Any] = {"path": "r.jsonl", "key": "id"}
        self.connection: dict[str, Any] = {
            "source": {"type": "file", "dir": "exports"},
            "resources": {"r": self.resource},
        }
        super().__init__(folder, {
            "site": "plant-7",
            "destinations": {"warehouse": dict(warehouse.settings)},
            "connections": {"c": self.connection},
        }, "siphon.yaml")
        self.environment.update(warehouse.environment)

    def configure(self, **settings: Any) -> None:
        """Sets keys of the resource. None removes one."""
        self.resource.update(settings)
        for key in [key for key, value in settings.items() if value is None]:
            del self.resource[key]

    def source(self, source: dict[str, Any], **resource: Any) -> None:
        """Replaces the source and the resource."""
        self.connection["source"] = source
        self.resource.clear()
        self.resource.update(resource)

    def database(self, plant: Any, **resource: Any) -> None:
        """The same for one of the tests' databases."""
        self.environment["PLANT"] = getattr(plant, "dsn", "")
        dsn = {"dsn": {"env": "PLANT"}} if self.environment["PLANT"] else {}
        self.source({**plant.settings, **dsn}, **resource)

    def copy(self, plant: Any, **tables: Any) -> None:
        """Has the connection take that database's tables."""
        self.database(plant)
        self.connection.update(tables=tables, resources={})

    def outcomes(self, *args: str, exit: int = 0) -> dict[str, str]:
        """Of a sync, by resource: the code of its error, or else its status."""
        return {run["resourceKey"]: run.get("error", {}).get("code", run["status"])
                for run in self.json("sync", *args, exit=exit)["runs"]}

    def fields(self, **columns: Any) -> None:
        self.configure(output={"fields": columns})

    def drift(self, **settings: Any) -> None:
        self.configure(extraction={"schemaDrift": settings})

    def write(self, content: str | bytes, name: str | None = None) -> None:
        data = content.encode() if isinstance(content, str) else content
        (self.exports / (name or self.resource["path"])).write_bytes(data)

    def export(self, records: Iterable[Any], name: str | None = None) -> None:
        self.write("".join(json.dumps(record) + "\n" for record in records), name)

    def sync(self, *args: str, exit: int = 0) -> Any:
        """The one run that a sync is expected to report."""
        (run,) = self.json("sync", *args, exit=exit)["runs"]
        return run

    def statuses(self, *args: str, exit: int = 0) -> list[str]:
        return [run["status"] for run in self.json(*args, exit=exit)["runs"]]

    def resource_status(self) -> Any:
        return self.status()["resources"][0]

    def warnings(self) -> dict[str, tuple[int, list[str]]]:
        """The resource's, as code: (count, fields)."""
        return {each["code"]: (each["count"], each["fields"])
                for each in self.resource_status()["warnings"]}

    def status(self) -> Any:
        return json.loads(self.start("status", "--json").communicate()[0])

    def problems(self) -> str:
        """What is said of a configuration that must be wrong."""
        return self.fails("config.invalid", "check", exit=2)

    def held(self) -> list[tuple[str, ...]]:
        """The held run's changes, as (kind, name) or (kind, old name, new name)."""
        (held,) = self.json("drift", "show")["held"]
        return [(change["kind"], change["from"], change["to"]) if change["kind"] == "RENAMED"
                else (change["kind"], change.get("name")) for change in held["changes"]]

    def accept(self, *args: str, exit: int = 0) -> str:
        return self.run("drift", "accept", "c/r", *args, exit=exit).stdout

    def rows(self, columns: str, where: str = "1 = 1") -> list[Row]:
        return self.warehouse.query(
            f"SELECT {columns} FROM r WHERE {where} ORDER BY external_id, _siphon_synced_at")

    def column(self, name: str, where: str = "1 = 1") -> list[Any]:
        return [row[0] for row in self.rows(name, where)]

    def live(self) -> dict[str, Any]:
        """Each live record's newest data."""
        return {row[0]: row[1] for row in
                self.rows("external_id, data", "_siphon_deleted_at IS NULL")}


def hold(site: Site, before: Iterable[Any], after: Iterable[Any]) -> str:
    """Delivers one export, and gives the report on a second that must be held."""
    site.export(before)
    site.sync()
    site.export(after)
    return site.run("sync", exit=3).stdout
