"""A home with a database of its own, and a client that is not Siphon."""

import json
import subprocess
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization

from tests.support.pki import Authority, Identity
from tests.support.postgres import Postgres, free_port
from tests.support.site import BINARY, Installation, Site
from tests.support.warehouse import SqliteWarehouse


class Home(Installation):
    def __init__(self, folder: Path, postgres: Postgres, binary: Path = BINARY) -> None:
        self.port = free_port()
        self.url = f"https://localhost:{self.port}"
        self.postgres, self.database = postgres, postgres.new_database()
        super().__init__(folder, {"listen": f"127.0.0.1:{self.port}", "dsn": {"env": "HOME_DSN"},
                                  "hostnames": ["localhost"]}, "home.yaml")
        self.command = [str(binary), "-c", "home.yaml", "home"]
        self.environment["HOME_DSN"] = postgres.dsn(self.database)
        self.ca = folder / "ca" / "ca.pem"
        self.run("init")

    def token(self, site: str) -> str:
        return self.run("token", site).stdout

    def enroll(self, site: Site, **settings: Any) -> None:
        site.config["home"] = {"url": self.url, **settings}
        site.run("enroll", stdin=self.token(site.config["site"]))

    def sign_offline(self, site: Site, *options: str) -> None:
        site.config["home"] = {"offline": True}
        site.run("enroll", "--request", str(self.folder / "request"))
        (site.folder / "answer").write_text(self.run("sign", "request", *options).stdout)
        site.run("enroll", "--accept", "answer")

    def hear(self, site: Site) -> None:
        """Carries a bundle."""
        site.run("report", "export", str(self.folder / "bundle"))
        self.run("import", "bundle")

    def trust(self, site: Site, *allow: str) -> None:
        """Has the site take orders that are signed with ops.key."""
        if not (self.folder / "ops.key").exists():
            self.run("keygen", "ops")
        site.config["home"]["orders"] = {"allow": list(allow or ["accept", "reject", "sync"]),
                                         "operators": [str(self.folder / "ops.pub")]}

    def order(self, *args: str) -> list[str]:
        """Signs with ops.key, and gives the ids."""
        return [order["id"] for order in self.json(*args, "--key", "ops.key")["orders"]]

    def change(self) -> str:
        """The id of the one that holds runs."""
        (found,) = [drift["id"] for drift in self.json("sites")["drifts"] if drift["held"]]
        return str(found)

    def fates(self) -> list[tuple[str, str | None]]:
        return [(order["state"], order["code"]) for order in self.json("orders")["orders"]]

    def states(self) -> dict[str, str]:
        return {site["site"]: site["state"] for site in self.json("sites")["sites"]}

    def authority(self) -> Authority:
        """Home's own, to sign what home would not."""
        pem = (self.ca.parent / "ca.key").read_bytes()
        key: Any = serialization.load_pem_private_key(pem, None)
        return Authority(self.folder / "forged", existing=(self.ca.read_bytes(), key))

    def curl(self, path: str, body: Any, identity: Identity | None) -> tuple[int, Any]:
        shown = ["--cert", str(identity.cert), "--key", str(identity.key)] if identity else []
        said = subprocess.run(
            ["curl", "-sS", "--noproxy", "*", "--cacert", str(self.ca), *shown, "--data-binary",
             "@-", "-w", "%{http_code}", self.url + path], check=True, stdout=subprocess.PIPE,
            input=body if isinstance(body, bytes) else json.dumps(body).encode()).stdout
        return int(said[-3:]), json.loads(said[:-3] or "null")


def another(tmp_path: Path, name: str) -> Site:
    (tmp_path / name).mkdir()
    site = Site(tmp_path / name / "site", SqliteWarehouse(tmp_path / name))
    site.config["site"] = name
    return site
