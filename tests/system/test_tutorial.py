"""Does what docs/tutorial.md says, and expects what it shows."""

import os
import re
import subprocess
from contextlib import ExitStack

from tests.support.postgres import PASSWORD
from tests.support.service import eventually
from tests.support.site import BINARY, ROOT, Installation


def blocks():
    """Each fenced block, with its language and the paragraph before it."""
    page = (ROOT / "docs" / "tutorial.md").read_text()
    return re.findall(r"(?m)((?:^.+\n)+)\n```(\w+)\n((?s:.*?))^```$", page)


def shows(shown, printed):
    """`…` stands for any lines if it is alone, and otherwise for any part of its line."""
    def lines(text):
        return [" ".join(line.split()) for line in text.rstrip().splitlines()]

    pattern = "".join(r"(?:.*\n)*" if line == "…" else re.escape(line).replace("…", ".*") + "\n"
                      for line in lines(shown))
    return re.fullmatch(pattern, "".join(line + "\n" for line in lines(printed)))


def resource_in(yaml):
    lines = yaml[yaml.index("    resources:"):].splitlines()
    return [line for line in lines if not line.strip().startswith("#")]


class Reader(Installation):
    def __init__(self, folder, postgres):
        super().__init__(folder / "work", {}, "siphon.yaml")
        self.writes_config = False
        self.address = f"127.0.0.1:{postgres.port}"
        (folder / "siphon").symlink_to(BINARY)
        self.environment.update(
            PATH=f"{folder}:{os.environ['PATH']}", PSQLRC=os.devnull, PGHOST="127.0.0.1",
            PGPORT=str(postgres.port), PGUSER="siphon", PGPASSWORD=PASSWORD)

    def keep(self, name, text):
        if name == "siphon.yaml":  # the page changes only what stands above the resource
            assert resource_in(text) == resource_in(self.file.read_text())
        (self.folder / name).write_text(text)

    def type(self, command, shown, patience):
        printed = []

        def look():
            done = subprocess.run(command.replace("localhost:5432", self.address), shell=True,
                                  cwd=self.folder, env=self.environment, text=True, timeout=300,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            printed.append(done.stdout)
            return done.returncode == 0 and shows(shown, done.stdout)

        eventually(look, patience, lambda: f"$ {command}\n{printed[-1]}", pause=0.5)


def test_tutorial(tmp_path, postgres):
    reader = Reader(tmp_path, postgres)
    typed = 0
    with ExitStack() as terminals:
        for lead, language, text in blocks():
            if language != "console":
                reader.keep(re.findall(r"`(\w+\.(?:csv|yaml))`", lead)[-1], text)
                continue
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
                typed += 1
                if command == "siphon serve":
                    service = terminals.enter_context(reader.serve())
                    assert shows(shown + "…", service.log), service.log
                else:
                    waits = "Wait" in lead and text.startswith(f"$ {command}")
                    reader.type(command, shown, patience=120 if waits else 0)
    assert typed == (ROOT / "docs" / "tutorial.md").read_text().count("\n$ ") > 0
