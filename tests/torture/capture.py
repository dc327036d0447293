"""`capture: log` under pgbench, with changes of schema, and kills of Siphon and of both servers."""

import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

import psycopg2
import psycopg2.errors

from tests.support.capture import capture, logical
from tests.support.postgres import Postgres, program
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse

FAULTS_A_ROUND = 25
TABLES = ["accounts", "history", "notes", "parts"]
SCHEMA = """
CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL DEFAULT 0, c0 int DEFAULT 0);
CREATE TABLE history (id bigserial PRIMARY KEY, account int, delta int);
CREATE TABLE notes (id int PRIMARY KEY, n int DEFAULT 0, body text);
CREATE TABLE parts (code int, serial int, n int, PRIMARY KEY (code, serial))
    PARTITION BY LIST (code);
CREATE TABLE parts0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts1 PARTITION OF parts FOR VALUES IN (1);
INSERT INTO accounts SELECT generate_series(1, 2000);
INSERT INTO parts SELECT 0, generate_series(1, 200), 0;
INSERT INTO notes SELECT i, 0, (SELECT string_agg(md5(n || '-' || i), '')
    FROM generate_series(1, 200) n) FROM generate_series(1, 20) i"""

# Balances always add up to nothing. A note's body is large, and is left out of the log.
SCRIPT = r"""
\set a random(1, 1000)
\set b random(1001, 2000)
\set delta random(-500, 500)
BEGIN;
UPDATE accounts SET balance = balance + :delta WHERE id = :a;
INSERT INTO history (account, delta) VALUES (:a, :delta);
DELETE FROM history WHERE id = currval('history_id_seq') - 500;
UPDATE notes SET n = n + 1 WHERE id = :a;
UPDATE parts SET code = 1 - code, n = n + 1 WHERE serial = :a AND :client_id = 0;
UPDATE accounts SET balance = balance - :delta WHERE id = :b;
COMMIT;
"""


class Trial:
    def __init__(self, seed: int, folder: Path, source: Postgres, target: Postgres) -> None:
        self.seed, self.chance = seed, random.Random(seed)
        self.plant = PostgresWarehouse(source, folder)
        self.source, self.target = source, target
        self.site = Site(folder / "site", PostgresWarehouse(target, folder))
        self.plant.query(SCHEMA)
        capture(self.site, self.plant, slot="s")
        self.site.connection["defaults"] = {"maxDeletes": "100%"}
        (folder / "script").write_text(SCRIPT)
        self.commands = {"pgbench": [program("pgbench"), "-n", "-c2", "-R300", "-T3600",
                                     "-f", str(folder / "script"), self.plant.dsn]}
        self.running: dict[str, "subprocess.Popen[bytes]"] = {}
        self.added = 0
        self.site.run("sync")

    def keep_running(self) -> None:
        if "siphon" not in self.running or self.running["siphon"].poll() is not None:
            self.commands["siphon"] = [*self.site.command, self.chance.choice(["serve", "sync"])]
        for name, command in self.commands.items():
            if name not in self.running or self.running[name].poll() is not None:
                self.running[name] = subprocess.Popen(
                    command, cwd=self.site.folder, env=self.site.environment,
                    start_new_session=True,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill(self, name: str) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.running[name].pid, signal.SIGKILL)
        self.running[name].wait()

    def kill_siphon(self) -> None:
        self.kill("siphon")

    def kill_one_of_its_children(self) -> None:
        pid = self.running["siphon"].pid
        with suppress(OSError, IndexError):
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            os.kill(int(self.chance.choice(children)), signal.SIGKILL)

    def crash_the_source(self) -> None:
        self.source.stop("immediate")
        self.source.start()

    def crash_the_destination(self) -> None:
        self.target.stop("immediate")
        self.target.start()

    def cut_the_stream(self) -> None:
        self.plant.query("SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots")

    def drop_the_slot(self) -> None:
        self.kill("siphon")
        with suppress(psycopg2.Error):
            self.plant.query("SELECT pg_drop_replication_slot('s')")

    def change_the_schema(self) -> None:
        self.added += 1
        last = self.plant.columns("accounts")[-1]
        with suppress(psycopg2.errors.DeadlockDetected):
            self.plant.query(self.chance.choice([
                f"ALTER TABLE accounts ADD c{self.added} int DEFAULT {self.added}",
                f"ALTER TABLE accounts DROP {last}, ADD c{self.added} int DEFAULT {self.added}",
                f"ALTER TABLE accounts RENAME {last} TO c{self.added}",
                f"ALTER TABLE accounts ALTER {last} TYPE bigint USING {last} + 1",
                "TRUNCATE history", "VACUUM FULL notes"]))

    def strike(self) -> str:
        faults: dict[Callable[[], None], int] = {
            self.kill_siphon: 10, self.kill_one_of_its_children: 4, self.crash_the_source: 2,
            self.crash_the_destination: 2, self.cut_the_stream: 2, self.change_the_schema: 2,
            self.drop_the_slot: 1}
        self.keep_running()
        time.sleep(self.chance.expovariate(4))
        (fault,) = self.chance.choices(list(faults), list(faults.values()))
        fault()
        total = self.site.warehouse.query("SELECT sum(balance) FROM accounts")
        assert total == [(0,)], f"seed {self.seed}: a part of a transaction is visible"
        return "log capture: " + fault.__name__.replace("_", " ")

    def rows(self, table: str) -> tuple[list[Any], list[Any]]:
        def in_order(rows: list[Any]) -> list[Any]:
            return sorted(json.dumps(row[0], sort_keys=True) for row in rows)
        return in_order(self.plant.query(f"SELECT to_jsonb(t) FROM {table} t")), in_order(
            self.site.warehouse.query(f"SELECT data FROM {table} WHERE _siphon_deleted_at IS NULL"))

    def settle(self) -> None:
        """Once a sync says that all is well, it must be."""
        for name in self.running:
            self.kill(name)
        self.plant.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                         "WHERE application_name = 'pgbench'; LOCK accounts")
        for _ in range(20):
            sync = self.site.start("sync")
            said = sync.communicate()
            if not sync.returncode:
                break
            self.site.start("drift", "accept", "c", "--all").communicate()
        assert not sync.returncode, f"seed {self.seed}: {said}"
        for table in TABLES:
            theirs, ours = self.rows(table)
            assert theirs == ours, f"seed {self.seed}: {table} {list({*theirs} ^ {*ours})[:4]}"


def trial(task: tuple[int, int]) -> Counter[str]:
    seed, faults = task
    tally = Counter[str]()
    source, target = logical(fsync="off"), Postgres(fsync="off")
    with tempfile.TemporaryDirectory(prefix="siphon-torture-") as folder:
        state = Trial(seed, Path(folder), source, target)
        try:
            while tally.total() < faults:
                tally.update(state.strike() for _ in range(FAULTS_A_ROUND))
                state.settle()
        finally:
            for name in state.running:
                state.kill(name)
            source.remove()
            target.remove()
    return tally
