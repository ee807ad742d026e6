"""The files that `gistline record` has written, so that an erasure can reach them. They are kept among the `meta`."""

import sqlalchemy as sa

from streams.ledger.database import upsert
from streams.ledger.tables import meta

_PREFIX = "recording "


def add_recording(connection: sa.Connection, host: str, path: str) -> None:
    connection.execute(upsert(connection, meta).on_conflict_do_nothing(), {"name": _name(host, path), "value": path})


def forget_recording(connection: sa.Connection, host: str, path: str) -> None:
    connection.execute(sa.delete(meta).where(meta.c.name == _name(host, path)))


def recordings(connection: sa.Connection) -> list[tuple[str, str]]:
    """Each one's host and path."""
    rows = connection.execute(sa.select(meta).where(meta.c.name.startswith(_PREFIX)).order_by(meta.c.name))
    return [(row.name.split(" ")[1], row.value) for row in rows]


def _name(host: str, path: str) -> str:
    return f"{_PREFIX}{host} {path}"
