"""Creates a ledger, or brings an older one up to date."""

import re
import secrets
from collections.abc import Callable

import sqlalchemy as sa

from schemas.errors import GistlineError
from streams.ledger import outbox_tables, tables
from streams.ledger.database import Database
from streams.ledger.meta import read_meta, update_meta
from streams.ledger.search_index import reindex


def _add_callers(connection: sa.Connection) -> None:
    connection.execute(sa.text("ALTER TABLE messages ADD COLUMN caller TEXT NOT NULL DEFAULT ''"))


def _add_handovers(connection: sa.Connection) -> None:
    tables.metadata.create_all(connection, [tables.handovers, tables.unclaimed])


def _add_replies(connection: sa.Connection) -> None:
    """An answer to a reply is a message with no voicemail."""
    tables.metadata.create_all(connection, [outbox_tables.replies, outbox_tables.opt_outs])
    run = connection.exec_driver_sql
    if connection.dialect.name == "postgresql":
        run("ALTER TABLE messages ALTER COLUMN voicemail DROP NOT NULL")
    else:
        _rebuild_messages(connection, lambda sql: re.sub(r"(\bvoicemail TEXT) NOT NULL", r"\1", sql))
    serial = tables.Serial.compile(connection.dialect)
    run(f"ALTER TABLE messages ADD COLUMN reply {serial} REFERENCES replies (id) ON DELETE CASCADE")
    run("CREATE INDEX ix_messages_reply ON messages (reply)")


def _rebuild_messages(connection: sa.Connection, change: Callable[[str], str]) -> None:
    """SQLite cannot alter a column. Dropping `messages` deletes its parts too, so both are set aside and put back."""
    run = connection.exec_driver_sql
    definitions = run("SELECT sql FROM sqlite_master WHERE tbl_name = 'messages' AND sql NOT NULL ORDER BY type DESC")
    statements = [
        "CREATE TABLE old_messages AS SELECT * FROM messages",
        "CREATE TABLE old_parts AS SELECT * FROM parts",
        "CREATE TABLE old_sequence AS SELECT * FROM sqlite_sequence WHERE name = 'messages'",
        "DELETE FROM parts",
        "DROP TABLE messages",
        *map(change, definitions.scalars().all()),  # The table, and then its indexes.
        "INSERT INTO sqlite_sequence SELECT * FROM old_sequence",
        "INSERT INTO messages SELECT * FROM old_messages",
        "INSERT INTO parts SELECT * FROM old_parts",
        *(f"DROP TABLE old_{name}" for name in ("messages", "parts", "sequence")),
    ]
    for statement in statements:
        run(statement)


def _add_monitoring(connection: sa.Connection) -> None:
    tables.metadata.create_all(connection, [tables.counts_by_minute, tables.process_reports])
    connection.execute(sa.text("ALTER TABLE texts ADD COLUMN caller TEXT NOT NULL DEFAULT ''"))
    tables.texts_by_caller.create(connection)
    reindex(connection)


def _add_channels(connection: sa.Connection) -> None:
    """A voicemail has a message for each recipient, and not every message is an SMS."""
    tables.metadata.create_all(connection, [tables.other_recipients])
    for statement in (
        "ALTER TABLE messages ADD COLUMN channel TEXT NOT NULL DEFAULT 'sms'",
        "ALTER TABLE messages ADD COLUMN body TEXT",
        "ALTER TABLE parts ADD COLUMN channel TEXT NOT NULL DEFAULT 'sms'",
        "DROP INDEX messages_once",
        "CREATE UNIQUE INDEX messages_once ON messages (voicemail, kind, recipient)",
        "DROP INDEX parts_queue",
        "CREATE INDEX parts_queue ON parts (state, channel, priority, message)",
    ):
        connection.exec_driver_sql(statement)


# STEPS[n] takes a ledger from version n + 1 to n + 2. Every change to a released table adds one.
STEPS: list[Callable[[sa.Connection], None]] = [
    _add_callers,
    _add_handovers,
    _add_replies,
    _add_monitoring,
    _add_channels,
]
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
