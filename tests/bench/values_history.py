"""Value drift on real histories. Usage: values_history.py SIPHON [FOLDER]

Replays each archive of successive versions of a file. An incident counts as found if its last
version has a finding that names a right field, or one of volume or repeats where no field is to
blame. Every other version after the first is a calm run. The incidents are model-labelled.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[3] / "shared/data/values"
Finding = dict[str, Any]


class Site:
    """One resource that only warns, and the findings of each of its syncs."""

    def __init__(self, siphon: str, folder: Path, resource: dict[str, Any]) -> None:
        self.siphon, self.folder = siphon, folder
        (folder / "siphon.yaml").write_text(json.dumps({"connections": {"c": {
            "source": {"type": "file"}, "resources": {"t": resource},
            "extraction": {"schemaDrift": {"mode": "warn"}, "valueDrift": {"mode": "warn"}}}}}))

    def run(self, *words: str) -> str:
        done = subprocess.run([self.siphon, *words], cwd=self.folder, capture_output=True,
                              text=True)
        assert done.returncode in (0, 3), done.stderr
        self.held = done.returncode == 3
        return done.stdout

    def sync(self) -> None:
        """Warn mode still holds a run for the delete brake and the like."""
        self.run("sync")
        if self.held:
            self.run("drift", "accept", "c/t")
            self.run("sync")

    def alarms(self) -> list[list[Finding]]:
        events = map(json.loads, self.run("events", "--json").splitlines())
        return [event["data"]["findings"] for event in events if event["type"] == "values.drift"]


def describe(findings: list[Finding]) -> str:
    words = [f"{each['kind']} {', '.join(each['fields'][:2])}".strip() for each in findings]
    return "; ".join(words[:3]) + ("; …" if len(words) > 3 else "")


def is_right(case: dict[str, Any], finding: Finding) -> bool:
    if not case["fields"]:
        return finding["kind"] in ("volume", "repeated")
    return bool({name.lower() for name in finding["fields"]} &
                {name.lower() for name in case["fields"]})


def replay(siphon: str, data: Path, case: dict[str, Any]) -> tuple[list[Finding], list[str]]:
    """The findings of the incident, and the alarms before it."""
    with (tempfile.TemporaryDirectory(prefix="siphon-values-") as folder,
          tarfile.open(data / f"{case['name']}.tar.xz") as archive):
        site = Site(siphon, Path(folder), {"path": "t.csv", **case["resource"]})
        versions = {member.name: file.read() for member in archive
                    if (file := archive.extractfile(member))}
        calm: list[list[Finding]] = []
        for name in sorted(versions):
            if case["incident"] and name == max(versions):
                calm = site.alarms()
            (site.folder / "t.csv").write_bytes(versions[name])
            site.sync()
        alarms = site.alarms()
    if not case["incident"]:
        calm = alarms
    return [each for alarm in alarms[len(calm):] for each in alarm], list(map(describe, calm))


def main() -> None:
    siphon = str(Path(sys.argv[1]).resolve())
    data = Path(sys.argv[2]) if len(sys.argv) > 2 else SHARED
    if not (data / "cases.json").exists():
        print(f"value drift on real histories: skipped, without {data}")
        return
    cases = json.loads((data / "cases.json").read_text())
    cases.sort(key=lambda case: -case["versions"])
    with ProcessPoolExecutor() as workers:
        results = list(workers.map(replay, [siphon] * len(cases), [data] * len(cases), cases))
    found = calm_runs = alarms = 0
    print("value drift on real histories")
    for case, (findings, false) in zip(cases, results):
        right = [finding for finding in findings if is_right(case, finding)]
        found += bool(right)
        calm_runs += case["versions"] - 1 - case["incident"]
        alarms += len(false)
        print(f"  {case['name']:26} {describe(right) or ('MISSED' if case['incident'] else '')}")
        for alarm in false:
            print(f"  {'':26} in a calm run: {alarm}")
    incidents = sum(case["incident"] for case in cases)
    print(f"  found {found} of {incidents} incidents; {alarms} alarms in {calm_runs} calm runs")
    sys.exit(found < incidents - 2 or alarms * 500 > calm_runs)


if __name__ == "__main__":
    main()
