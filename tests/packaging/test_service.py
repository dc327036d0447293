"""The life of the .deb, under a real systemd."""

import json
import os
import re
import shutil

import pytest

from tests.support.container import Container, bootstrap, output
from tests.support.postgres import PASSWORD, Postgres
from tests.support.service import eventually
from tests.support.site import DIST

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def database():
    """Reached through its socket, since the container has no network."""
    server = Postgres(fsync="off")
    (server.folder / "sockets").mkdir()
    shutil.chown(server.folder / "sockets", "postgres")
    server.query("postgres", f"ALTER SYSTEM SET unix_socket_directories='{server.folder}/sockets'")
    server.stop()
    server.start()
    yield server
    server.remove()


@pytest.fixture
def server(tmp_path, database):
    root = tmp_path / "root"
    bootstrap(root)
    shutil.copy(*DIST.glob("*.deb"), root / "old.deb")
    output("dpkg-deb", "-R", root / "old.deb", tmp_path / "new")
    output("sed", "-i", "/^Version/s/$/.1/", tmp_path / "new" / "DEBIAN" / "control")
    (tmp_path / "new/usr/share/siphon/siphon.yaml").write_text("# Another example.\n")
    output("dpkg-deb", "-Znone", "-b", tmp_path / "new", root / "new.deb")
    container = Container(root, {database.folder / "sockets": "/run/postgresql"})
    yield container
    container.stop()
    shutil.rmtree(root)


def test_install_run_upgrade_and_remove(server, database):
    def rows():
        made = database.query("db1", "SELECT to_regclass('workorders')") != [(None,)]
        return made and database.query("db1", "SELECT id, dept FROM workorders ORDER BY 1")

    def foreign_files():
        return server.run("find /var/lib/siphon /etc/siphon/master.key* ! -user siphon; "
                          "find /var/lib/siphon-home ! -user siphon-home")

    server.wait_for_boot()
    assert "Made the master key" in server.run("dpkg -i old.deb")
    assert server.run("stat -c '%U %a' /etc/siphon/master.key") == "siphon 600\n"
    assert server.unit("siphon", "ActiveState") == "inactive"
    server.run("siphon check")

    # The packaged examples, uncommented. The exports are private to a group, under /home.
    dsn = f"port={database.port} user=siphon password={PASSWORD} dbname="
    for file in "/etc/siphon/siphon.yaml", "/etc/siphon/home.yaml":
        text = re.sub(r"(?m)^#(\w|  \w|    +(?!sudo)\w)", r"\1", server.run(f"cat {file}"))
        server.write(file, text.replace("home.example", "localhost").replace("5m", "1s")
                     .replace("/srv/exports", "/home/erp")
                     .replace("key: id", "key: id\n        settle: 0s"))
    server.run("groupadd erp; install -d -m 750 -g erp /home/erp; usermod -aG erp siphon")
    server.write("/home/erp/workorders-1.csv", "id,dept\n1,kiln\n2,mill\n")
    server.run("siphon secret set warehouse", stdin=dsn + database.new_database())
    server.run("install -m 640 -g siphon-home /dev/null /etc/siphon/home.dsn")
    server.write("/etc/siphon/home.dsn", dsn + database.new_database())
    server.run("siphon home init; systemctl enable --now siphon-home")
    server.run("siphon home token plant-7 | siphon enroll; siphon test")
    server.run("systemctl enable --now siphon")
    assert eventually(rows) == [(1, "kiln"), (2, "mill")]
    said = server.run("setpriv --reuid=nobody siphon status", exit=1)
    assert "sudo" in said

    server.run("siphon sync --full; siphon state backup /backup; siphon secret rotate; "
               "siphon state backup /backup; siphon report export /bundle; siphon state verify; "
               "siphon home import /bundle; systemctl reload siphon")
    assert foreign_files() == ""
    server.write("/etc/siphon/env.yaml", json.dumps({"stateDir": "/srv/new/state", "connections": {
        "c": {"source": {"type": "command"}, "resources": {"r": {
            "command": ["sh", "-c", "echo $USER $HOME >&2; exit 1"]}}}}}))
    said = server.run("siphon -c /etc/siphon/env.yaml secret set a; "
                      "siphon -c /etc/siphon/env.yaml test c", stdin="x", exit=1)
    assert "siphon /var/lib/siphon" in said

    server.write("/home/erp/workorders-2.csv", "id,department\n1,kiln\n2,mill\n3,yard\n")
    eventually(lambda: "schema.drift" in server.run("siphon home events"))
    before = [server.unit(name, "MainPID") for name in ("siphon", "siphon-home")]
    kept = server.run("cat /etc/siphon/siphon.yaml /etc/siphon/master.key")
    assert "not restarted" in server.run("echo slip: 1 >>/etc/siphon/siphon.yaml; dpkg -i old.deb")
    assert server.unit("siphon", "MainPID") == before[0]
    server.run("sed -i /^slip/d /etc/siphon/siphon.yaml; dpkg -i new.deb")
    for name, pid in zip(("siphon", "siphon-home"), before):
        assert server.unit(name, "ActiveState") == "active" and server.unit(name, "MainPID") != pid
    assert json.loads(server.run("siphon status --json", exit=3))["serving"] and len(rows()) == 2
    server.run("siphon drift accept cmms/workorders")
    assert rows() == [(1, "kiln"), (2, "mill"), (3, "yard")]

    server.run("dpkg -r siphon-agent")
    assert server.unit("siphon", "ActiveState") == "inactive"
    assert server.run("find /etc/systemd /usr/bin -name 'siphon*'") == ""
    server.run("dpkg -i new.deb")
    assert server.unit("siphon", "ActiveState") == "inactive"
    assert kept == server.run("cat /etc/siphon/siphon.yaml /etc/siphon/master.key")

    # As on a replacement server, whose state folder is yet to be made.
    server.run("mv /var/lib/siphon /var/lib/old; siphon state restore /backup; "
               "siphon state compact")
    assert foreign_files() == ""

    assert "are kept" in server.run("dpkg --purge siphon-agent")
    assert server.run("ls /etc/siphon").split() == ["env.yaml", "home.dsn", "master.key"]
    server.run("test -s /var/lib/siphon/state.mdb; test -s /var/lib/siphon-home/ca/ca.key")
