"""Creates a ledger, or brings an older one up to date."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

from schemas.errors import GistlineError
from streams.ledger import (
    outbox_tables,  # noqa: F401 (adds its tables to the metadata)
    tables,
)
from streams.ledger.database import Database
from streams.ledger.meta import read_meta, update_meta


def _add_callers(connection: sa.Connection) -> None:
    connection.execute(sa.text("ALTER TABLE messages ADD COLUMN caller TEXT NOT NULL DEFAULT ''"))


def _add_handovers(connection: sa.Connection) -> None:
    tables.metadata.create_all(connection, [tables.handovers, tables.unclaimed])


# STEPS[n] takes a ledger from version n + 1 to n + 2. Every change to a released table adds one.
STEPS: list[Callable[[sa.Connection], None]] = [_add_callers, _add_handovers]
_MIGRATION_LOCK = 0x6769_7374


def open_ledger(url: str) -> Database:
    database = Database(url)
    database.call(migrate)
    return database


def migrate(connection: sa.Connection) -> None:
    """Safe to run from many workers at once."""
    latest = len(STEPS) + 1
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    if not sa.inspect(connection).has_table(tables.meta.name):
        tables.metadata.create_all(connection)
        facts = {"version": str(latest), "id": secrets.token_hex(8), "secret": secrets.token_hex(32)}
        connection.execute(sa.insert(tables.meta), [{"name": name, "value": value} for name, value in facts.items()])
    version = int(read_meta(connection, "version"))
    if version > latest:
        raise GistlineError(f"The ledger has version {version}, and this Gistline knows {latest}. Upgrade Gistline.")
    for reached, step in enumerate(STEPS[version - 1 :], version + 1):
        step(connection)
        update_meta(connection, "version", str(reached))
