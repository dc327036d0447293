"""A warning stands for as long as its cause, shows everywhere, and changes no state."""

import signal
import time
from urllib.request import urlopen

import pytest

from tests.support.postgres import free_port
from tests.support.service import eventually
from tests.support.site import items


def changes(site):
    return [(event["type"].split(".")[1], event["data"]["code"]) for event in site.events()
            if event["type"].startswith("warning.")]


def test_a_value_that_did_not_fit_warns_until_its_row_is_right(each):
    each.fields(v="integer", w="integer")
    each.export([{"id": 1, "v": "one", "w": "x"}, {"id": 2, "v": "2", "w": "y"}])
    assert "in 2 rows (v, w) [values.unfit]" in each.run("sync").stderr
    (first,) = each.resource_status()["warnings"]
    assert first == {"code": "values.unfit", "since": first["since"], "count": 2,
                     "fields": ["v", "w"]}
    each.export([{"id": 2, "v": "2", "w": "2"}, {"id": 3, "v": "3", "w": "3"}])
    assert each.sync()["castErrors"] == 0
    assert each.sync()["status"] == "unchanged"
    assert each.resource_status()["warnings"] == [{**first, "count": 1}]
    each.configure(detectDeletes=True)
    assert each.sync()["deleted"] == 1
    assert each.warnings() == {}
    assert changes(each) == [("raised", "values.unfit"), ("cleared", "values.unfit")]


def test_only_the_newest_version_counts(each):
    each.configure(syncMode="append")
    each.fields(v="integer")
    each.export(items([1], "one"))
    each.sync()
    assert each.warnings() == {"values.unfit": (1, ["v"])}
    each.export(items([1], "1"))
    each.sync()
    assert each.column("v") == [None, 1] and each.warnings() == {}


def test_a_row_that_is_mended_by_hand_or_only_altered_does_not_warn(each):
    each.fields(v="integer", text="string")
    each.export([{"id": 1, "v": "one", "text": "a\0b"}])
    each.sync()
    assert each.warnings() == {"values.unfit": (1, ["v"])}
    each.warehouse.query("UPDATE r SET v = 1")
    each.sync()
    assert each.warnings() == {}


def test_a_warning_shows_but_changes_no_state_and_can_be_ignored(site):
    site.fields(v="integer")
    site.export(items([1], "1"))
    site.sync()
    site.run("status", "--strict")
    metric = 'siphon_resource_warnings{connection="c",resource="r"'
    assert metric + "} 0" in site.run("status", "--prometheus").stdout
    site.export(items([1], "secret"))
    assert site.sync("--dry-run")["castErrors"] == 1 and site.warnings() == {}
    site.sync()
    status = site.json("status")
    assert (status["state"], status["warnings"]) == ("ok", [])
    said = site.run("status").stdout
    assert said.count("ok, with 1 warning") == 2 and "[values.unfit]" in said
    site.run("status", "--strict", exit=1)
    assert metric + ',code="values.unfit"} 1' in site.run("status", "--prometheus").stdout
    assert "did not fit, in 1 row (v) [values.unfit]" in site.run("events").stdout
    assert "secret" not in site.run("events", "--json").stdout

    site.configure(ignoreWarnings=["values.unfit"])
    site.run("status", "--strict")
    assert site.run("sync").stderr == ""
    site.configure(ignoreWarnings=None)
    site.sync()
    assert [kind for kind, _ in changes(site)] == ["raised", "cleared", "raised"]
    site.configure(ignoreWarnings=["value.unfit", "config.rejected"])
    said = site.problems()
    assert "Did you mean `values.unfit`?" in said and "about the whole site" in said


def test_bad_records_warn_while_their_file_is_there(site):
    site.configure(path="*.jsonl", files="new", maxBadRecords=2)
    site.write('{"id": 1}\n{oops\n{"id": null}\n', "a.jsonl")
    site.write('{"id": 2}\n{oops\n', "b.jsonl")
    site.run("sync")
    site.export([{"id": 3}], "c.jsonl")
    site.sync()
    assert site.warnings() == {"records.rejected": (3, [])}
    (site.exports / "a.jsonl").unlink()
    site.sync()
    assert site.warnings() == {"records.rejected": (1, [])}
    site.write('{"id": 2}\n', "b.jsonl")
    site.sync()
    assert site.warnings() == {}


def test_a_bad_record_that_the_cursor_has_passed_still_warns(site):
    plant = site.warehouse
    plant.query("CREATE TABLE t (n INTEGER, code TEXT)")
    plant.query("INSERT INTO t VALUES (1, NULL), (2, 'b')")
    plant.backup()
    site.source({"type": "sqlite", "path": str(plant.path.with_suffix(".backup"))}, table="t",
                key="code", cursor="n", maxBadRecords=1)
    site.sync()
    plant.query("UPDATE t SET code = 'a' WHERE n = 1")
    plant.backup()
    assert site.sync()["rejected"] == 0
    assert site.warnings() == {"records.rejected": (1, [])}
    site.sync("--full")
    assert set(site.live()) == {"a", "b"} and site.warnings() == {}


@pytest.mark.parametrize("mode", [{"syncMode": "overwrite"}, {"detectDeletes": True}])
def test_a_record_without_its_key_may_be_the_one_that_seems_gone(each, mode):
    each.configure(path="r.csv", maxBadRecords=5, **mode)
    each.write("id,v\n1,a\n2,b\n3,c\n")
    each.sync()
    each.write("id,v\n1,a\n,b\n3,d\n")
    run = each.sync()
    assert (run["written"], run["deleted"], run["rejected"]) == (1, 0, 1)
    assert set(each.live()) == {"1", "2", "3"}
    assert each.warnings() == {"records.rejected": (1, [])}
    each.write("id,v\n1,a\n3,d\n")
    assert each.sync()["deleted"] == 1 and each.warnings() == {}


def test_a_keyless_record_that_is_filtered_out_stops_no_delete(site):
    site.configure(path="r.csv", maxBadRecords=1, detectDeletes=True,
                   transform=[{"filter": {"field": "v", "notIn": ["note"]}}])
    site.write("id,v\n1,a\n2,b\n,note\n")
    site.sync()
    site.write("id,v\n1,a\n,note\n")
    assert site.sync()["deleted"] == 1


def test_only_different_records_under_one_key_warn(site):
    site.export(items([1, 1, 2]))
    site.sync()
    assert site.warnings() == {}
    site.export(items([1, 2]) + items([1, 2], "b"))
    site.sync()
    site.sync()
    assert site.warnings() == {"keys.repeated": (2, ["id"])}
    site.configure(key=["id", "v"])
    site.sync()
    assert site.warnings() == {}


@pytest.mark.parametrize("mode, left", [({}, 2), ({"syncMode": "append"}, 0),
                                        ({"detectDeletes": True}, 0),
                                        ({"syncMode": "overwrite"}, 0)])
def test_rows_that_a_snapshot_without_a_key_leaves_behind(site, mode, left):
    site.configure(key=None, **mode)
    site.export(items([1, 2]))
    site.sync()
    site.export(items([1, 2, 3]))
    site.sync()
    assert site.warnings() == {}
    site.export(items([1]) + items([2], "b"))
    site.sync()
    assert site.warnings() == ({"keys.missing": (left, [])} if left else {})
    site.configure(syncMode="overwrite")
    site.sync()
    assert site.warnings() == {}


def test_fields_past_the_thousandth_warn(site):
    site.configure(output={"fields": "auto"})
    site.export([{"id": 1, **{f"f{i}": i for i in range(1001)}}])
    assert "stops at 1,000 columns" in site.run("sync").stderr
    assert site.warnings() == {"columns.omitted": (2, ["f999", "f1000"])}
    site.configure(transform=[{"drop": ["f999", "f1000"]}])
    site.sync()
    assert site.warnings() == {}
    said = site.run("init", "-c", "other.yaml", "--from", "exports/r.jsonl").stderr
    assert "2 fields from `f999` on" in said


def test_a_column_that_loses_its_field_unreviewed_warns(site):
    site.configure(path="r.csv")
    site.fields(v="string", zip="integer", w="string")
    site.write("id,v,zip,w\n1,a,90210,x\n")
    site.sync()
    site.write("id,v,zip\n1,a,90210\n")
    site.sync(exit=3)
    site.accept()
    assert site.warnings() == {}
    site.drift(mode="warn")
    site.write("id,zip\n1,02134\n")
    site.sync()
    assert site.warnings() == {"columns.mismatched": (2, ["v", "zip"])}
    site.fields(zip="string")
    site.sync()
    assert site.column("zip") == ["02134"] and site.warnings() == {}


def test_an_automatic_column_that_turns_null_unreviewed_warns(site):
    site.configure(path="r.csv", output={"fields": "auto"})
    site.drift(mode="warn")
    site.write("id,dept\n1,Sales\n")
    site.sync()
    site.write("id,department\n1,Sales\n")
    site.sync()
    assert site.warnings() == {"columns.mismatched": (1, ["dept"])}


def test_a_misspelt_column_warns_and_a_rare_one_does_not(site):
    site.fields(ammount="number", note="string")
    site.export([{"id": 1, "amount": 5}])
    site.sync()
    assert site.warnings() == {"columns.mismatched": (1, ["ammount"])}


def test_a_service_on_an_older_configuration_warns(site):
    address = f"127.0.0.1:{free_port()}"
    site.config["console"] = {"listen": address}
    site.export(items([1]))
    sample = 'siphon_resource_warnings{code="config.rejected"} 1'

    def warned():
        return sample in urlopen(f"http://{address}/metrics").read().decode()

    with site.serve() as service:
        service.says("delivered")
        site.writes_config = False
        good = site.file.read_text()
        site.file.write_text(good.replace('"key"', '"kye"'))
        service.process.send_signal(signal.SIGHUP)
        eventually(warned)
        assert "[config.rejected]" in site.run("status", exit=2).stderr
        site.file.write_text(good.replace('"r.jsonl"', '"./r.jsonl"'))
        assert [each["code"] for each in site.json("status")["warnings"]] == ["config.rejected"]
        site.run("status", "--strict", exit=1)
        service.process.send_signal(signal.SIGHUP)
        service.says("config.rejected has ended")
        assert not warned()
    assert changes(site) == [("raised", "config.rejected"), ("cleared", "config.rejected")]


def test_home_shows_a_sites_warnings(site, home):
    site.fields(v="integer")
    site.export(items([1], "one"))
    site.config["home"] = {"offline": True}
    site.run("enroll", "--request", "request")
    (site.folder / "signed").write_text(home.run("sign", str(site.folder / "request")).stdout)
    site.run("enroll", "--accept", "signed")
    site.sync()
    site.run("report", "export", "bundle")
    home.run("import", str(site.folder / "bundle"))
    (seen,) = home.json("sites")["sites"]
    (warning,) = site.resource_status()["warnings"]
    assert (seen["state"], seen["trouble"]) == ("ok", [])
    assert seen["warnings"] == [{"connectionId": "c", "resourceKey": "r", **warning}]
    said = home.run("sites").stdout
    assert "1 ok; 1 with warnings" in said and "c/r warning values.unfit" in said


def test_a_file_with_only_a_header_is_no_fresh_change(site):
    site.configure(path="r.csv", staleAfter="1ms")
    site.write("id,v\n1,a\n")
    site.sync()
    changed = site.resource_status()["lastChange"]
    time.sleep(0.01)
    site.write("id,v\n")
    site.sync()
    status = site.resource_status()
    assert (status["state"], status["lastChange"]) == ("stale", changed)
