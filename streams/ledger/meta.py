"""Named facts about a ledger.

`version` is that of its tables, `id` tells it from any other ledger, and `secret` is the key of its keyed hashes.
A source may keep its own place here too.
"""

import hmac
import secrets

import sqlalchemy as sa

from streams.ledger.database import upsert
from streams.ledger.tables import meta


def read_meta(connection: sa.Connection, name: str) -> str:
    return str(connection.execute(sa.select(meta.c.value).where(meta.c.name == name)).scalar_one())


def keyed_hash(secret: str, name: str) -> str:
    """Stands for a number or an id that must be recognised, but not kept. A number's + makes no difference."""
    return hmac.digest(secret.encode(), name.lstrip("+").encode(), "sha256").hex()


def read_or_add_meta(connection: sa.Connection, name: str, default: str) -> str:
    connection.execute(upsert(connection, meta).on_conflict_do_nothing(), {"name": name, "value": default})
    return read_meta(connection, name)


def update_meta(connection: sa.Connection, name: str, value: str) -> None:
    connection.execute(sa.update(meta).where(meta.c.name == name).values(value=value))


def write_filler(connection: sa.Connection, size: int) -> None:
    """Write `size` bytes that mean nothing. They are random, as PostgreSQL would compress a pattern."""
    row = {"name": "filler", "value": secrets.token_hex(size // 2)}
    connection.execute(upsert(connection, meta).on_conflict_do_update(index_elements=["name"], set_=row), row)


def swap_meta(connection: sa.Connection, name: str, value: str) -> str:
    """Set it, and return what it was. The first time, that is `value`."""
    before = read_or_add_meta(connection, name, value)
    update_meta(connection, name, value)
    return before
