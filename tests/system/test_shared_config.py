"""One configuration for many sites: include, vars, defaults, merges, and the hash."""

import pytest

from tests.support.home import another
from tests.support.site import items

MAIN = """\
site: plant-${plant}
include: [conf.d/*.yaml]
destinations:
  warehouse: { type: sqlite, path: ../%s }
"""

SHARED = """\
connections:
  c:
    source: { type: file, dir: exports }
    defaults:
      key: id
      transform: [{ drop: [pin] }]
      output: { fields: { v: string, plant: integer } }
    resources:
      r: &first
        path: r.jsonl
        transform: [{ set: { plant: "${plant}", left: "${HOME}" } }]
      s:
        <<: *first
        output: { table: "s_${plant}" }
"""


def lay_out(site, plant=7, shared=SHARED):
    site.writes_config = False
    site.file.write_text(MAIN % site.warehouse.path.name)
    (site.folder / "conf.d").mkdir(exist_ok=True)
    (site.folder / "conf.d" / "cmms.yaml").write_text(shared)
    (site.folder / "conf.d" / "vars.yaml").write_text(f"vars: {{ plant: {plant} }}\n")
    return site


def test_the_parts_make_one_configuration(site):
    lay_out(site).export([{"id": 1, "v": "a", "pin": 1234}])
    assert site.statuses("sync") == ["delivered"] * 2
    assert site.live() == {"1": {"id": 1, "v": "a", "plant": "7", "left": "${HOME}"}}
    assert site.warehouse.query("SELECT v, plant FROM s_7") == [("a", 7)]
    assert site.status()["site"] == "plant-7"


def test_moving_settings_to_defaults_reloads_nothing(site):
    site.configure(transform=[{"drop": ["pin"]}], output={"fields": {"v": "string"}})
    site.export(items([1]))
    site.sync()
    site.connection.update(defaults=dict(site.resource), resources={"r": None})
    assert site.sync()["status"] == "unchanged"


@pytest.mark.parametrize("shared, line, words", [
    (SHARED.replace("key: id", "kee: id"), 5, "kee"),
    (SHARED.replace("path: r.jsonl", "path: [r"), 11, ""),
    (SHARED + "destinations: { warehouse: { type: sqlite } }\n", 15, "siphon.yaml:4"),
    (SHARED + "stateDir: x\n", 15, "belongs in the main file"),
    (SHARED.replace('plant: "${plant}"', 'plant: "${plnt}"'), 11, "`vars` has no `plnt`"),
    (SHARED.replace("{ drop: [pin] }", "{ hash: { fields: [pin], key: { env: K } } }").replace(
        "[{ set:", "[{ filter: { field: pin, notIn: [1] } }, { set:"), 11, "has hashed `pin`")],
    ids=["key", "syntax", "twice", "misplaced", "misspelt", "hashed"])
def test_a_mistake_names_its_own_file_and_line(site, shared, line, words):
    said = lay_out(site, shared=shared).problems()
    assert f"conf.d/cmms.yaml:{line}: " in said and words in said, said
    problem = site.json("check", exit=2)["errors"][0]
    assert problem["file"].endswith("cmms.yaml") and problem["line"] == line


def test_a_forgotten_file_of_vars_is_noticed(site):
    (lay_out(site).folder / "conf.d" / "vars.yaml").unlink()
    assert "`vars` has no `plant`" in site.problems()


def test_a_missing_file_is_a_mistake_unless_a_pattern_names_it(site):
    site.config["include"] = ["none/*.yaml"]
    site.run("check")
    site.config["include"] = ["none.yaml"]
    assert "cannot read" in site.problems()


def test_home_shows_whose_configuration_differs(home, tmp_path):
    for plant in 1, 2, 3:
        site = another(tmp_path, f"plant-{plant}")
        home.sign_offline(site)
        shared = SHARED.replace("pin", "pins") if plant == 3 else SHARED
        lay_out(site, plant, "# a remark\n" * plant + shared)
        with open(site.file, "a") as file:
            file.write("home: { offline: true }\n")
        home.hear(site)
    assert [each["sites"] for each in home.json("sites")["configs"]] == [
        ["plant-1", "plant-2"], ["plant-3"]]
    assert "configurations differ" in home.run("sites").stdout
