"""The sources that a world can have, and the destinations that are no database of the tests'."""

import json
import sqlite3
import sys
import zipfile
from contextlib import ExitStack, closing
from typing import Any, Callable

from tests.support.site import Site
from tests.support.warehouse import Row
from tests.support.web import Answer, Request, Web

Records = list[dict[str, Any]]
Publish = Callable[[Records], None]

TAP = """
import json, sys
records = json.load(open("exports/records.json"))
schema = {"properties": {name: {} for name in records[0]}}
if "--discover" in sys.argv:
    sys.exit(print(json.dumps({"streams": [{"stream": "r", "schema": schema}]})))
for message in ({"type": "SCHEMA", "schema": schema, "key_properties": ["id"]},
                *({"type": "RECORD", "record": record} for record in records)):
    print(json.dumps({**message, "stream": "r"}))
"""


def replace(site: Site, name: str, content: str) -> None:
    site.write(content, "draft")
    (site.exports / "draft").rename(site.exports / name)


def lines(records: Records) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def file(site: Site, _: ExitStack) -> Publish:
    site.source(site.connection["source"], path="r.jsonl", settle="0s")
    return lambda records: replace(site, "r.jsonl", lines(records))


def zipped_xml(site: Site, _: ExitStack) -> Publish:
    def publish(records: Records) -> None:
        with zipfile.ZipFile(site.exports / "draft", "w") as archive:
            archive.writestr("r.xml", "<all>%s</all>" % "".join("<r>%s</r>" % "".join(
                f"<{name}>{value}</{name}>" for name, value in each.items()) for each in records))
        (site.exports / "draft").rename(site.exports / "r.zip")
    site.source(site.connection["source"], path="r.zip", format="xml", records="all.r", settle="0s")
    return publish


def tap(site: Site, _: ExitStack) -> Publish:
    site.source({"type": "singer", "command": [sys.executable, "-ISc", TAP]})
    return lambda records: replace(site, "records.json", json.dumps(records))


def table(site: Site, _: ExitStack) -> Publish:
    def publish(records: Records) -> None:
        with closing(sqlite3.connect(site.exports / "draft.db")) as db, db:
            db.execute(f"CREATE TABLE r ({', '.join(f'{name} TEXT' for name in records[0])})")
            db.executemany(f"INSERT INTO r VALUES ({', '.join('?' * len(records[0]))})",
                           [list(record.values()) for record in records])
        (site.exports / "draft.db").rename(site.exports / "erp.db")
    site.source({"type": "sqlite", "path": "exports/erp.db"}, table="r")
    return publish


def api(site: Site, stack: ExitStack) -> Publish:
    """In pages, behind OAuth2."""
    web = stack.enter_context(Web())
    served: Records = []

    def answer(request: Request) -> Answer:
        web.requests.clear()
        if request.path == "/token":
            return Answer(body={"access_token": "t", "token_type": "Bearer", "expires_in": 1})
        at = int(request.query.get("after", 0))
        return Answer(body={"items": served[at:at + 25],
                            "next": str(at + 25) if served[at + 25:] else None})
    web.answer = answer
    site.environment["CLIENT"] = "secret"
    site.source({"type": "http", "url": web.url, "auth": {
        "type": "oauth2", "tokenUrl": f"{web.url}/token", "clientId": "siphon",
        "clientSecret": {"env": "CLIENT"}}},
        records="items", paginate={"type": "token", "param": "after", "next": "next"})
    return lambda records: served.__setitem__(slice(None), records)


SOURCES = [file, api, file, tap, file, table, zipped_xml]


class Receiver:
    """A webhook, with the face of a warehouse whose table has what it was last sent."""

    kind = "webhook"

    def __init__(self, web: Web) -> None:
        self.settings: dict[str, Any] = {"type": "webhook", "url": web.url, "batchSize": 7}
        self.environment: dict[str, str] = {}
        self.web, self.latest = web, dict[str, Any]()

    def query(self, sql: str) -> list[Row]:
        while self.web.requests:
            for record in self.web.requests.pop(0).json()["records"]:
                self.latest[record["externalId"]] = record["data"]
        return [(key, data, data["v"], None) for key, data in self.latest.items() if data]

    def columns(self, table: str) -> list[str]:
        return ["v"]

    def backup(self) -> None:
        raise NotImplementedError

    def restore(self) -> None:
        raise NotImplementedError
