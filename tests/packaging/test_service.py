"""The life of the .deb, under a real systemd."""

import json
import os
import re
import shutil

import pytest

from tests.support.container import Container, bootstrap, output
from tests.support.postgres import PASSWORD, Postgres
from tests.support.service import eventually
from tests.support.site import DIST, ROOT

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


def pack_release(root, tree):
    """The last release's scripts, units and program. That is not its static one, whose libraries
    Debian may have withdrawn, so the container gets this machine's."""
    source, program = ROOT / "build/release/source", ROOT / "build/release/siphon"
    (source / "build" / "man").mkdir(exist_ok=True)
    for page in "siphon.1", "siphon.yaml.5":
        (source / "build" / "man" / page).touch()
    output("env", "-C", source, "packaging/install.sh", program, "/usr", tree)
    (tree / "lib").mkdir()
    (tree / "usr/lib/systemd").rename(tree / "lib/systemd")
    shutil.copytree(source / "packaging/deb", tree / "DEBIAN", ignore=lambda _, names: [
        name for name in names if name != "control" and not name.startswith("p")])
    output("sed", "-i", "s/@VERSION@/0.0.1/; s/@SIZE@/1/", tree / "DEBIAN/control")
    output("chmod", "-R", "755", tree / "DEBIAN")
    output("dpkg-deb", "-Znone", "-b", tree, root / "release.deb")
    for library in re.findall(r"=> (/\S+)", output("ldd", program)):
        if not (root / library[1:]).exists():
            shutil.copy(library, root / library[1:])


@pytest.fixture
def server(tmp_path, database):
    root = tmp_path / "root"
    bootstrap(root)
    shutil.copy(*DIST.glob("*.deb"), root / "old.deb")
    output("dpkg-deb", "-R", root / "old.deb", tmp_path / "new")
    output("sed", "-i", "/^Version/s/$/.1/", tmp_path / "new" / "DEBIAN" / "control")
    (tmp_path / "new/usr/share/siphon/siphon.yaml").write_text("# Another example.\n")
    output("dpkg-deb", "-Znone", "-b", tmp_path / "new", root / "new.deb")
    pack_release(root, tmp_path / "release")
    container = Container(root, {database.folder / "sockets": "/run/postgresql"})
    yield container
    container.stop()
    shutil.rmtree(root)


def upgrade_from_the_release(server):
    """Its service has a held run, and only the outbox has that. Leaves the machine as it was."""
    def status():
        return json.loads(server.run("siphon status --json || :"))["resources"][0]
    server.run("dpkg -i release.deb")
    server.write("/etc/siphon/siphon.yaml", json.dumps({
        "stateDir": "/var/lib/siphon",
        "destinations": {"d": {"type": "sqlite", "path": "/var/lib/siphon/d.db"}},
        "connections": {"c": {"schedule": "1s", "source": {"type": "file", "dir": "/srv"},
                              "resources": {"r": {"path": "r-*.csv", "files": "new", "key": "id",
                                                  "settle": "0s"}}}}}))
    server.write("/srv/r-1.csv", "id,dept\n1,kiln\n")
    server.run("siphon sync; systemctl enable --now siphon")
    server.write("/srv/r-2.csv", "id\n2\n")
    held = eventually(lambda: status()["held"])["runId"]
    server.run("rm /srv/r-2.csv; dpkg -i old.deb")
    assert server.unit("siphon", "ActiveState") == "active" and status()["held"]["runId"] == held
    assert f"1 read, 1 written ({held})" in server.run("siphon drift accept c/r")
    assert "1 same, 0 missing, 0 extra, 0 different" in server.run("siphon compare c/r")
    server.run("dpkg --purge siphon-agent; rm -r /var/lib/siphon /etc/siphon /srv/r-1.csv")


def test_install_run_upgrade_and_remove(server, database):
    def rows():
        made = database.query("db1", "SELECT to_regclass('workorders')") != [(None,)]
        return made and database.query("db1", "SELECT id, dept FROM workorders ORDER BY 1")

    def foreign_files():
        return server.run("find /var/lib/siphon /etc/siphon/master.key* ! -user siphon; "
                          "find /var/lib/siphon-home ! -user siphon-home")

    server.wait_for_boot()
    upgrade_from_the_release(server)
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
