"""A queue that goes on growing: what it takes, what is said of it, and that nothing is lost."""

import hashlib

from tests.system.test_upgrade import released


def row(number, name="part", version=0):
    return {"id": number, name: hashlib.sha256(str(number).encode()).hexdigest(), "n": version}


def outbox(site):
    return site.status()["outbox"]["bytes"]


def pause(site, count, **settings):
    """Holds a rename of `count` rows, and returns them."""
    site.configure(output={"fields": "auto"}, **settings)
    site.export(row(i) for i in range(count))
    site.sync()
    rows = [row(i, "piece") for i in range(count)]
    reread(site, rows)
    return rows


def reread(site, rows):
    site.export(rows)
    site.run("sync", exit=3)


def test_a_paused_snapshot_keeps_every_version_in_little_space(site):
    rows = pause(site, 2000, syncMode="append")
    one = outbox(site)
    for read in range(1, 41):
        rows[1000] = {**rows[1000], "n": read}
        if read % 10 == 0:
            rows.insert(1, row(5000 + read, "piece"))
        reread(site, rows)
    assert outbox(site) < 1.2 * one

    site.run("sync", "--dry-run", exit=3)
    site.run("state", "verify")
    site.run("state", "backup", "saved")
    site.run("state", "restore", "saved")
    site.accept()
    assert sorted(site.column("n", "n > 0")) == list(range(1, 41))
    assert sorted(site.column("id", "id > 5000")) == [5010, 5020, 5030, 5040]
    assert outbox(site) == 0
    site.run("state", "verify")


def test_the_brake_and_drift_still_stop_a_run_in_the_middle(site):
    rows = pause(site, 200, detectDeletes=True)
    reread(site, rows[1:])
    reread(site, rows[150:])
    reread(site, rows[150:] + [{**row(999, "piece"), "n": "text"}])
    site.accept(exit=3)
    assert len(site.live()) == 199
    site.accept(exit=3)
    assert len(site.live()) == 50
    assert [change[1] for change in site.held()] == ["n"]
    site.run("drift", "reject", "c/r", "--yes")
    assert outbox(site) == 0


def test_a_run_outlasts_the_skipped_one_that_it_shares_records_with(site):
    site.export(row(i) for i in range(50))
    site.sync()
    reread(site, [row(i, version=1) for i in range(50)] + [row(50, version="text")])
    reread(site, [row(i, version=1) for i in range(51)])
    site.run("drift", "reject", "c/r", "--skip", "--yes")
    assert [data["n"] for data in site.live().values()] == [1] * 51
    assert outbox(site) == 0


def test_an_outage_shares_records_too_and_is_summed_up(site):
    working = site.config["destinations"]["warehouse"]
    site.config["destinations"]["warehouse"] = {**working, "path": "/dev/null/down.db"}
    site.configure(path="r-*.jsonl", files="new")
    rows = [row(i) for i in range(2000)]
    for n in range(1, 9):
        site.export([row(-n)], f"r-{n}.jsonl")
    sizes = []
    for read in range(3):
        site.export(rows + [row(9000, version=read)], "r-9.jsonl")
        said = site.run("sync", exit=1).stdout.splitlines()
        sizes.append(outbox(site))
    assert sizes[2] < 1.1 * sizes[0]
    assert said[1:] == ["c/r: 10 more runs are queued, 6,010 read (`siphon runs` lists them)"]
    assert site.statuses("sync", exit=1) == ["queued"] * 11

    site.config["destinations"]["warehouse"] = working
    assert site.statuses("sync") == ["delivered"] * 11
    assert len(site.live()) == 2009 and site.live()["9000"]["n"] == 2


def test_runs_that_the_last_release_queued_count_towards_the_cap(site):
    with released(site):
        rows = pause(site, 500, syncMode="append")
        before = outbox(site)
    assert outbox(site) == before
    site.config["outbox"] = {"maxPerResource": f"{before * 3 // 2}B"}
    site.export([*rows, row(500, "piece")])
    site.fails("outbox.full")
    del site.config["outbox"]
    for number in 501, 502, 503:
        reread(site, [*rows, row(number, "piece")])
    assert outbox(site) < 2.1 * before
    site.accept()
    assert site.column("id", "id >= 500") == [501, 502, 503] and outbox(site) == 0
