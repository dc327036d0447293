"""The JSON Schema of siphon.yaml takes what Siphon takes, and refuses wrong keys and choices."""

import json
import re
import shutil
import subprocess

import jsonschema
import pytest
import yaml

from tests.support.site import BINARY, ROOT

FILE = ROOT / "docs" / "siphon.schema.json"
SCHEMA = json.loads(FILE.read_text())
FOLDER = "{ type: file }"
API = "{ type: http, url: 'https://a' }"
DATABASE = "{ type: sqlite, path: a.db }"


def errors(config, excerpt=False):
    """An excerpt may leave out keys that a whole file needs."""
    return [error.message for error in jsonschema.Draft7Validator(SCHEMA).iter_errors(config)
            if not (excerpt and error.validator == "required")]


def resource(keys, source=FOLDER):
    keys = f"path: a.csv, {keys}" if source == FOLDER else keys
    return f"connections: {{ c: {{ source: {source}, resources: {{ r: {{ {keys} }} }} }} }}"


def checked(site, text):
    """Whether Siphon takes the text."""
    site.writes_config = False
    site.file.write_text(text)
    process = site.start("check")
    process.communicate()
    assert process.returncode in (0, 2)
    return process.returncode == 0


def test_it_is_current_and_of_draft_7():
    subprocess.run(["make", "-s", "build/siphon.schema.json"], cwd=ROOT, check=True)
    assert (ROOT / "build/siphon.schema.json").read_text() == FILE.read_text(), "run `make schema`"
    jsonschema.Draft7Validator.check_schema(SCHEMA)


def test_it_offers_choices_and_defaults():
    keys = SCHEMA["definitions"]["fileResource"]["properties"]
    assert keys["syncMode"] == {"enum": ["append_dedup", "overwrite", "append"],
                                "default": "append_dedup"}
    assert keys["timeout"]["default"] == "1h"
    assert SCHEMA["properties"]["parallel"]["default"] == 4


def placings(example):
    """The whole files that an example may be a part of."""
    yield example
    yield {"connections": {"c": example}}
    yield {"destinations": {"d": {"type": "postgres", **example}}}
    for source in (FOLDER, API, DATABASE):
        base = {"path": "a.csv"} if source == FOLDER else {}
        for resources in (example, {"r": {**base, **example}},
                          {"r": {**base, "output": {"fields": example}}}):
            connection = {"source": yaml.safe_load(source), "resources": resources}
            yield {"connections": {"c": connection}}


def test_the_examples_in_the_manual_fit():
    texts = [text for page in sorted((ROOT / "docs").glob("*.md"))
             for text in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)]
    assert len(texts) > 15
    for text in texts:
        example = yaml.safe_load(text)
        if "hostnames" not in example:  # which is home's configuration
            assert any(not errors(whole, excerpt=True) for whole in placings(example)), text


def test_the_fuzz_seed_and_the_packaged_example_fit():
    packaged = (ROOT / "packaging/system/siphon.yaml").read_text()
    assert packaged.startswith("# yaml-language-server: $schema=@PREFIX@/share/siphon/" + FILE.name)
    for text in ((ROOT / "tests/fuzz/seeds/config/everything.yaml").read_text(), packaged,
                 re.sub(r"^#(?=\w|  +\w[\w-]*:)", "", packaged, flags=re.M)):
        assert errors(yaml.safe_load(text)) == []


@pytest.mark.parametrize("installed", [False, True])
def test_what_init_writes_fits_and_names_the_schema_only_if_it_is_there(site, tmp_path, installed):
    schema = tmp_path / "usr/share/siphon" / FILE.name
    (tmp_path / "usr/bin").mkdir(parents=True)
    site.command = [shutil.copy(BINARY, tmp_path / "usr/bin/siphon")]
    if installed:
        schema.parent.mkdir(parents=True)
        shutil.copy(FILE, schema)
    site.writes_config = False
    site.write("id;day;amount\n1;25/03/2026;7,5\n2;26/03/2026;n/a\n3;27/03/2026;8,5\n", "a.csv")
    site.run("init", "--from", "exports/a.csv")
    text = site.file.read_text()
    assert errors(yaml.safe_load(text)) == []
    assert text.startswith(f"# yaml-language-server: $schema={schema}\n") == installed
    assert ("$schema" in text) == installed


@pytest.mark.parametrize("text", [
    "",
    "{ site: 7, orgId: true, parallel: '2', history: 0, outbox: { maxSize: 1000000 } }",
    "{ outbox: null, destinations: null, connections: null, history: 1.5 h }",
    "destinations: { 7: { type: sqlite, data: 'FALSE' } }",
    "connections: { c: { source: { type: file }, resources: null } }",
    resource("key: 1, nulls: NULL, ignoreWarnings: values.unfit, transform: null, output: null"),
    resource("key: [a, 2], nulls: [null, '', 0], quote: false, delimiter: tab, settle: '0'"),
    resource("output: { fields: { a: 'number( 5, 2 )', b: string(3), c: { type: date } } }"),
    resource("transform: [drop: a, set: { a: null }, filter: { field: a, notIn: [1, null] }]"),
    resource("extraction: { schemaDrift: { sample: all, ignore: a, blockOnAdded: True } }"),
    resource("paginate: { type: page, start: 0, endsWith: 404 }", API),
    resource("paginate: { endsWith: ['404', 204, repeat] }", API),
    resource("table: t, cursor: c, lookback: 100", DATABASE),
])
def test_it_takes_what_siphon_reads_loosely(site, text):
    assert checked(site, text)
    assert errors(yaml.safe_load(text)) == []


@pytest.mark.parametrize("text", [
    "sight: a",
    "history: 90",
    "parallel: -1",
    "outbox: { maxSize: 1 gallon }",
    "console: {}",
    "webhook: { url: 'https://a', signingSecret: plain }",
    "destinations: { d: { path: a.db } }",
    "destinations: { d: { type: oracle } }",
    "destinations: { d: { type: sqlite, schema: s } }",
    "destinations: { d: { type: postgres } }",
    "destinations: { d: { type: postgres, dsn: { vault: a } } }",
    "connections: { c: { resources: {} } }",
    resource("syncMode: merge"),
    resource("format: docx"),
    resource("cursor: c"),
    resource("detectDeletes: maybe"),
    resource("ignoreWarnings: [config.rejected]"),
    resource("output: { fields: { a: text } }"),
    resource("output: { fields: { a: { type: date, form: b } } }"),
    resource("transform: [{ drop: a, set: { b: 1 } }]"),
    resource("transform: [hash: { fields: a }]"),
    resource("extraction: { schemaDrift: { mode: stop } }"),
    resource("files: all", API),
    resource("paginate: { type: scroll }", API),
    resource("table: t, rowSecurity: true", DATABASE),
])
def test_it_refuses_what_siphon_refuses(site, text):
    assert not checked(site, text)
    assert errors(yaml.safe_load(text))
