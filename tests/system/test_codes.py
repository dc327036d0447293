"""The manual has a row for every code in the source, and for no other."""

import re

from tests.support.site import ROOT

CODE = r"[a-z]+\.[a-z][a-z_]*"
# What is spelled like a code, and is none.
FILES = {"ca.key", "ca.pem", "content.xml", "desktop.ini", "fleet.html", "freetds.conf",
         "master.key", "service.lock", "siphon.db", "siphon.yaml", "state.mdb"}
OTHERS = {"a.b", "errors.message", "t.name"}
# Codes that are put together at run time, and the words that they are given.
TEMPLATES = {"accept.%s_lost": ["key", "cursor"]}
WARNINGS = ROOT / "config" / "warning.c"


def sources():
    return [path for top in ("agent", "config", "storage", "platform")
            for path in (ROOT / top).rglob("*.[ch]")]


def found(pattern, paths):
    texts = (re.sub(r"(?m)^#include .*", "", path.read_text()) for path in paths)
    return {match for text in texts for match in re.findall(pattern, text)}


def rows(page):
    """Each code or event that heads a row, with the other cells of that row."""
    lines = re.findall(r"(?m)^\| (`.*) \|$", (ROOT / "docs" / page).read_text())
    return [(code, cells) for first, *cells in (line.split(" | ") for line in lines)
            for code in re.findall(f"`({CODE})`", first)]


def listed(page):
    return sorted(code for code, _ in rows(page))


def test_errors():
    paths = [path for path in sources() if path != WARNINGS]
    named = found(f'"({CODE})"', paths) | found(rf" \[({CODE})\]\\n", paths)
    composed = {template % word for template, words in TEMPLATES.items() for word in words}
    events = set(listed("commands.md")) - {"table.removed"}  # which is an error too
    assert listed("codes.md") == sorted((named | composed) - events - FILES - OTHERS)


def test_warnings():
    assert listed("warnings.md") == sorted(found(f'"({CODE})"', [WARNINGS]))
    assert "(warnings.md#codes)" in (ROOT / "docs" / "codes.md").read_text()


def test_every_composed_code_is_known():
    areas = "|".join({code.split(".")[0] for code in listed("codes.md")})
    by_area = found(rf'"((?:{areas})\.\w*%s\w*|%s\.[a-z]+)"', sources())
    by_call = found(r'err_(?:set\([^,;]+,|system\()[^,;]+,\s*\w*printf\([^";]+"([^"]*)"', sources())
    assert (by_area | by_call) - {"%s.new", "%s.key", "%s.pub"} == set(TEMPLATES)


def test_the_words_of_a_lost_role():
    (steering,) = found(r"bool use_steers\([^)]*\)\s*\{([^}]*)\}", sources())
    words = [kind.lower() for kind in re.findall(r"USE_(\w+)", steering)]
    assert words == TEMPLATES["accept.%s_lost"]


def test_each_has_a_cause_and_a_remedy():
    for code, cells in rows("codes.md") + rows("warnings.md"):
        assert len(cells) == 2 and all(cells), code
