"""The check of includes that `make lint` runs."""

import pytest

from tests.layers import problems


@pytest.mark.parametrize("includes, words", [
    ({"a/top/x.c": "a/low/x.h", "a/low/x.c": "a/low/x.h"}, None),
    ({"a/low/x.c": "a/top/x.h"}, "not in a row below"),
    ({"a/low/x.c": "a/beside/x.h"}, "not in a row below"),
    ({"a/low/x.h": "a/low/y.h", "a/low/y.h": "a/low/x.h"}, "include each other"),
    ({"a/loose.c": "a/low/x.h"}, "not in the table"),
])
def test_an_include_may_only_point_down(tmp_path, includes, words):
    files = {name: f'#include "{header}"\n' for name, header in includes.items()}
    files["docs/architecture.md"] = "| 1 | `a/top` | |\n| 2 | `a/low` | |\n| 2 | `a/beside` | |\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [words in problem for problem in problems(tmp_path)] == ([True] if words else [])
