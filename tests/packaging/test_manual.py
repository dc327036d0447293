"""The man pages and the completion agree with `--help` and with the option tables."""

import re

import pytest

from tests.support.container import output
from tests.support.site import BINARY, ROOT


def man(page):
    text = output("env", "MANWIDTH=2000", "LC_ALL=C.UTF-8", "man", "--warnings", "-l",
                  ROOT / "build" / "man" / page)
    assert "warning" not in text.split("NAME")[0]
    return text


def usages():
    listed = output(BINARY, "--help").split("Commands:\n")[1].split("\n\n")[0].splitlines()
    return [line.strip().split("  ")[0] for line in listed]


def name_of(usage):
    return [word for word in usage.split() if word.islower()]


def test_commands_and_their_options():
    page = man("siphon.1").split("\nINSTALLING\n")[0]
    options = {option for usage in usages() for option in re.findall(
        r"(?m)^  (?:-\w,|   ) (--[\w-]+)", output(BINARY, *name_of(usage), "--help"))}
    assert set(re.findall(r"--[a-z][\w-]+", page)) == options
    assert [usage for usage in usages() if usage not in page] == []
    table = (ROOT / "docs" / "commands.md").read_text().split("| command | does |")[1]
    first_cells = re.findall(r"(?m)^\| ([^|]+)", table.split("\n\n")[0])
    assert set(re.findall("`(.*?)`", "".join(first_cells))) == set(usages())


def test_configuration_keys():
    sources = "".join(path.read_text() for part in ("agent", "config")
                      for path in (ROOT / part).rglob("*.[ch]"))
    keys = set(re.findall(r'"(\w+)",[\s\\]+(?:option|read)_\w+,', sources))
    keys |= set(re.findall(r'\{(?:\.key = )?"([a-z]\w+)"(?:\}|, \.flags)', sources))
    assert len(keys) > 80 and keys - set(re.findall(r"\w+", man("siphon.yaml.5"))) == set()
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    tables = re.findall(r"(?m)^\| key(?: of [\w ]+)? \|.*\n((?:\|.*\n)+)", manual)
    cells = "".join(re.findall(r"(?m)^\| ([^|]+)", "".join(tables)))
    assert set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", cells)))) - keys == set()


@pytest.mark.parametrize("typed, offered", [
    ("s", "sync serve status schema secret state"),
    ("drift ", "show accept reject"),
    ("-c x.yaml drift a", "accept"),
    ("drift accept c/r --r", "--run --rename --repair"),
    ("state backup ", ""),
    ("-c ", ""),
])
def test_completion(typed, offered):
    script = ('. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _siphon "$1"; '
              'echo "${COMPREPLY[@]}"')
    assert output("bash", "-c", script, "-", ROOT / "packaging/system/completion.bash", BINARY,
                  *typed.split(" ")).split() == offered.split()
