"""The crash guard's count of the tries at a record that never ended. `origin` is the record's place on its topic."""

import time

import sqlalchemy as sa

from streams.ledger.database import upsert
from streams.ledger.tables import strikes


def first_strike(connection: sa.Connection, origin: str) -> bool:
    """Give a strike to a record that has none. Return whether it had none."""
    insert = upsert(connection, strikes).values(origin=origin, total=1, at=time.time()).on_conflict_do_nothing()
    return connection.execute(insert.returning(strikes.c.origin)).first() is not None


def further_strike(connection: sa.Connection, origin: str) -> int:
    update = sa.update(strikes).where(strikes.c.origin == origin).values(total=strikes.c.total + 1)
    return int(connection.execute(update.returning(strikes.c.total)).scalar() or 0)


def clear_strikes(connection: sa.Connection, origin: str) -> None:
    connection.execute(sa.delete(strikes).where(strikes.c.origin == origin))


def withdraw_strike(connection: sa.Connection, origin: str) -> None:
    """Take back the strike for a try that never began."""
    connection.execute(sa.delete(strikes).where(strikes.c.origin == origin, strikes.c.total == 1))
    connection.execute(sa.update(strikes).where(strikes.c.origin == origin).values(total=strikes.c.total - 1))
