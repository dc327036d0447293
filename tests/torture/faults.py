"""What goes wrong. Each function does one thing to a world, and says whether it struck."""

import os
import shutil
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

import psycopg2

from tests.support.relay import Relay
from tests.support.service import eventually
from tests.support.site import ROOT, Site
from tests.support.warehouse import PostgresWarehouse, SqlServerWarehouse
from tests.torture.world import World

PRELOAD = ROOT / "build" / "torture" / "fault.so"
SYNC, ACCEPT = ("sync", "--json"), ("drift", "accept", "c/r")
REPAIR, REBUILD = ("compare", "c/r", "--repair"), ("rebuild", "c/r")


def armed(kind: str, number: int, mark: Path) -> dict[str, str]:
    """The environment for fault.c."""
    return {"LD_PRELOAD": str(PRELOAD), "FAULT": f"{kind} {number}", "FAULT_MARK": str(mark)}


def inject(world: World, kind: str, number: int, *args: str) -> bool:
    mark = world.site.folder / "struck"
    mark.unlink(missing_ok=True)
    result = world.run(*args, **armed(kind, number, mark))
    assert result.exit >= 0 or kind in ("kill", "power"), f"{kind} {number} crashes it: {result}"
    assert "[state.damaged]" not in result.said or world.flipped, f"{kind} {number}: {result}"
    return mark.exists()


def at_random(kind: str, most: int) -> Callable[[World], bool]:
    def fault(world: World) -> bool:
        args = world.chance.choice([SYNC, SYNC, SYNC, ACCEPT] * 2 + [REPAIR, REBUILD])
        return inject(world, kind, world.chance.randint(1, most), *args)
    return fault


def kill_any_time(world: World) -> bool:
    process = world.start(*SYNC)
    time.sleep(world.chance.uniform(0, 0.06))
    process.kill()
    process.communicate()
    return process.returncode < 0


class Saboteur(Relay):
    """Acts on the client's nth message, or with 0 its COMMIT, before or after passing it on."""

    def __init__(self, target: int, nth: int, after: bool, act: Callable[[], object]) -> None:
        super().__init__(target)
        self.nth, self.after, self.act, self.struck = nth, after, act, False

    def forward(self, data: bytes, to: socket.socket, from_client: bool) -> None:
        count = sum(client for client, _ in self.passed)
        if self.struck or not from_client or (count != self.nth if self.nth else
                                              b"COMMIT\0" not in data):
            return super().forward(data, to, from_client)
        self.struck = True
        if self.after:
            to.sendall(data)
            time.sleep(0.01)
        self.act()
        raise ConnectionResetError


def on_the_wire(act: Callable[[PostgresWarehouse], object]) -> Callable[[World], bool]:
    def fault(world: World) -> bool:
        warehouse, chance = world.site.warehouse, world.chance
        if not isinstance(warehouse, (PostgresWarehouse, SqlServerWarehouse)):
            return False
        postgres = warehouse if isinstance(warehouse, PostgresWarehouse) else None
        port, nth = warehouse.server.port, chance.choice([0, chance.randint(1, 35)])
        world.site.configure(timeout="1s")
        after = chance.random() < 0.6
        with Saboteur(port, nth, after, lambda: postgres and act(postgres)) as relay:
            world.run(*SYNC, WAREHOUSE=warehouse.dsn.replace(f":{port}", f":{relay.port}"))
        world.site.configure(timeout="20s")
        eventually(lambda: not postgres or is_idle(postgres))
        return relay.struck and bool(postgres or act is do_nothing)
    return fault


def do_nothing(warehouse: PostgresWarehouse) -> None:
    """The connection is only cut."""


def is_idle(warehouse: PostgresWarehouse) -> bool:
    with suppress(psycopg2.OperationalError):
        return len(backends(warehouse)) == 0
    return False


def backends(warehouse: PostgresWarehouse) -> list[int]:
    return [pid for pid, in warehouse.query(
        "SELECT pid FROM pg_stat_activity WHERE application_name = 'siphon'")]


def kill_postgres(warehouse: PostgresWarehouse) -> None:
    """The server then ends all its processes, and recovers from its log."""
    for pid in backends(warehouse):
        os.kill(pid, signal.SIGKILL)
    time.sleep(0.1)


def full_outbox(world: World) -> bool:
    world.site.config["outbox"] = {"maxSize": "100B"}
    said = world.run(*SYNC).said
    del world.site.config["outbox"]
    return "[outbox.full]" in said


def crowd(world: World) -> bool:
    service = world.start("serve")
    others = [world.start(*args) for args in (SYNC, SYNC, ACCEPT)]
    time.sleep(world.chance.uniform(0, 0.1))
    world.chance.choice([service, *others]).kill()
    for process in others:
        process.communicate(timeout=120)
    service.terminate()
    service.communicate(timeout=120)
    return True


def interrupted_rotation(world: World) -> bool:
    kind = world.chance.choice(["kill", "write", "power"])
    return inject(world, kind, world.chance.randint(1, 8 if kind == "write" else 20),
                  "secret", "rotate")


def wrong_key(world: World) -> bool:
    key = world.site.folder / "master.key"
    if world.run("secret", "rotate").exit:  # which leaves one key, if there is a state
        return False
    right, before = key.read_bytes(), world.rows()
    key.write_text(f"siphon-key-1:{world.chance.randbytes(32).hex()}")
    assert "[key.wrong]" in world.run(*SYNC).said and world.rows() == before
    key.write_bytes(right)
    return True


def move_on(world: World) -> None:
    world.change()
    world.settle()


def destination_restored(world: World) -> bool:
    world.settle()
    world.site.warehouse.backup()
    move_on(world)
    world.site.warehouse.restore()
    world.expect_reload()
    return True


def table_dropped(world: World) -> bool:
    world.settle()
    world.site.warehouse.query("DROP TABLE r")
    world.expect_reload()
    return True


def state_restored(world: World) -> bool:
    world.settle()
    if world.run("state", "backup", "saved").exit:
        assert world.flipped
        return False
    move_on(world)
    world.site.run("state", "restore", "saved")
    world.expect_reload()
    return True


def state_lost(world: World) -> bool:
    world.settle()
    world.lose_state()
    return True


def half_copied_file(world: World) -> bool:
    """One of the files that are provided again for a reload is at first cut off."""
    if not world.parts or not world.chance.choice([table_dropped, state_lost])(world):
        return False
    path = world.chance.choice(sorted(world.site.exports.iterdir()))
    whole = path.read_bytes()
    path.write_bytes(whole[:-5])
    world.run(*SYNC)
    path.write_bytes(whole)
    return True


def state_cloned(world: World) -> bool:
    world.settle()
    if world.flipped or world.site.resource.get("path", "")[-6:] != ".jsonl":
        return False
    clone = Site(world.site.folder.parent / "clone", world.site.warehouse)
    shutil.copytree(world.site.folder, clone.folder, dirs_exist_ok=True)
    clone.writes_config = False
    move_on(world)
    clone.export([{"id": "0", "v": "a clone's", "pad": "", f"extra{world.shape}": True}],
                 "r-x.jsonl" if world.parts else "r.jsonl")
    clone.fails("ledger.ahead")
    shutil.rmtree(clone.folder)
    return True


def flip_bytes(world: World) -> bool:
    """Half of them in the first bytes of a page, where LMDB keeps what no seal covers."""
    path, chance = world.site.folder / "state" / "state.mdb", world.chance
    if not path.exists():
        return False
    with open(path, "r+b") as state:
        pages = min(path.stat().st_size // 4096, 1000)
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(pages) * 4096 + chance.randrange(chance.choice([64, 4096]))
            byte = os.pread(state.fileno(), 1, at)[0] ^ 1 << chance.randrange(8)
            os.pwrite(state.fileno(), bytes([byte]), at)
    world.flipped = True
    result = world.run(*SYNC)
    assert result.exit >= 0, f"a crash is no report: {result}"
    return True


# These end in a reload, which takes a ledger to delete what has gone meanwhile.
NEED_A_TABLE = {"destination restored", "table dropped", "state restored", "state lost",
                "half-copied file", "state cloned", "flipped bytes"}

FAULTS: dict[str, tuple[int, Callable[[World], bool]]] = {  # with how often each is tried
    "kill at a boundary": (12, at_random("kill", 140)),
    "power loss": (12, at_random("power", 140)),
    "kill at any time": (5, kill_any_time),
    "failed write": (6, at_random("write", 60)),
    "full disk": (5, at_random("full", 60)),
    "failed allocation": (4, at_random("alloc", 6000)),
    "failed late allocation": (4, at_random("alloc", 40000)),
    "jumping clock": (4, at_random("clock", 6)),
    "cut connection": (12, on_the_wire(do_nothing)),
    "stalled connection": (1, on_the_wire(lambda _: time.sleep(1.5))),
    "killed Postgres": (3, on_the_wire(kill_postgres)),
    "full outbox": (2, full_outbox),
    "crowd": (3, crowd),
    "interrupted rotation": (3, interrupted_rotation),
    "wrong key": (1, wrong_key),
    "destination restored": (1, destination_restored),
    "table dropped": (1, table_dropped),
    "state restored": (1, state_restored),
    "state lost": (1, state_lost),
    "half-copied file": (2, half_copied_file),
    "state cloned": (1, state_cloned),
    "flipped bytes": (3, flip_bytes),
}
