"""A source with `capture: log`, and whether its copy equals it."""

from typing import Any

from tests.support.postgres import Postgres
from tests.support.site import Site
from tests.support.warehouse import PostgresWarehouse


def logical(**settings: str) -> Postgres:
    return Postgres(**{"wal_level": "logical", "max_replication_slots": "50", **settings})


def capture(site: Site, plant: PostgresWarehouse, **source: Any) -> None:
    site.copy(plant)
    site.connection["source"].update(capture="log", **source)


def differing(site: Site, plant: PostgresWarehouse, *tables: str) -> list[str]:
    """Of those tables, the ones whose live rows are not the source's. For plain types."""
    def differs(table: str) -> bool:
        names = plant.columns(table)
        if not set(names) <= set(site.warehouse.columns(table)):
            return True
        select = f"SELECT {', '.join(names)} FROM {table}"
        return sorted(plant.query(select), key=repr) != sorted(
            site.warehouse.query(f"{select} WHERE _siphon_deleted_at IS NULL"), key=repr)
    return list(filter(differs, tables))
