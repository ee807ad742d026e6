"""Runs transactions on the ledger, and tells an outage from a mistake."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, InternalError, OperationalError

from schemas.errors import GistlineError
from streams.ledger import tables
from streams.ledger.drivers import SQLITE, create_engine

P = ParamSpec("P")
T = TypeVar("T")
Connection = sa.Connection
"""An open transaction. Code outside the ledger and the outbox only passes it on to their queries."""
log = logging.getLogger(__name__)

# No record is to blame for these. A read-only PostgreSQL gives InternalError; a damaged SQLite file, DatabaseError.
_OUTAGES = (OperationalError, InterfaceError, InternalError, DatabaseError)
_COUNTED_BY_MINUTE = {
    *("delivered", "sent", "failed", "expired", "outcome_unknown"),
    *("dead_letter", "dead_letter_unreadable", "expired_unfinished", "withheld_unknown_mailbox"),
}


class LedgerUnavailableError(GistlineError):
    """The database is down, locked, full, read-only or damaged. The transaction may or may not have happened."""


class Database:
    """Ledger operations are plain functions of a connection; each call here runs one in a transaction."""

    def __init__(self, url: str) -> None:
        self._engine = create_engine(url)
        # One thread keeps the event loop free, and this process's writers from fighting over SQLite's lock.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ledger")

    def call(self, operation: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a transaction in this thread."""
        with _transaction(self._engine) as connection:
            return operation(connection, *args, **kwargs)

    async def read(self, query: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a transaction that only reads, beside the writers: it neither waits for them nor holds them up."""

        def call() -> T:
            with _transaction(self._engine.execution_options(reading=True)) as connection:
                return query(connection, *args, **kwargs)

        return await asyncio.to_thread(call)

    def submit(
        self, operation: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]:
        """Queue a transaction, behind those that this process queued earlier."""
        return self._thread.submit(lambda: self.call(operation, *args, **kwargs))

    async def run(
        self, operation: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a transaction off the event loop, once."""
        return await asyncio.wrap_future(self.submit(operation, *args, **kwargs))

    async def insist(
        self, operation: Callable[Concatenate[sa.Connection, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run a transaction that is safe to repeat, waiting out any outage."""
        delay = 0.05
        while True:
            try:
                return await self.run(operation, *args, **kwargs)
            except LedgerUnavailableError as error:
                log.warning("%s; trying again", error)
                await asyncio.sleep(delay := min(delay * 2, 2))

    def close(self) -> None:
        self._thread.shutdown()
        self._engine.dispose()


def is_missing(url: str) -> bool:
    """Whether it names an SQLite file that opening would create."""
    return url.startswith(SQLITE) and not Path(url.removeprefix(SQLITE)).exists()


def upsert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT with `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def count(connection: sa.Connection, amounts: Mapping[str, int]) -> None:
    """Add to counters. Rows are locked in name order, so do it once, at the end of a transaction."""
    if rows := [{"name": name, "total": total} for name, total in sorted(amounts.items()) if total]:
        _add(connection, tables.counters, rows)
        minute = int(time.time() // 60)
        if by_minute := [row | {"minute": minute} for row in rows if row["name"] in _COUNTED_BY_MINUTE]:
            _add(connection, tables.counts_by_minute, by_minute)


def _add(connection: sa.Connection, table: sa.Table, rows: list[dict[str, object]]) -> None:
    insert = upsert(connection, table)
    total = table.c.total + insert.excluded.total
    connection.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_={"total": total}), rows)


def note(connection: sa.Connection, happened: Iterable[tuple[str, str, str]]) -> None:
    """Add (voicemail id, event, detail) to the voicemails' histories, and count each event under its name."""
    now = time.time()
    if rows := [{"voicemail": id_, "at": now, "event": event, "detail": detail} for id_, event, detail in happened]:
        connection.execute(sa.insert(tables.events), rows)
        count(connection, Counter(str(row["event"]) for row in rows))


@contextmanager
def _transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except DBAPIError as error:
        if error.connection_invalidated or type(error) in _OUTAGES:
            cause = str(error.orig).partition("\n")[0]
            raise LedgerUnavailableError(f"The ledger {engine.url.database} is unavailable: {cause}") from None
        raise
