"""Connects to SQLite or PostgreSQL, each set up so that a transaction is durable and cannot hang the others."""

import sqlite3
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from schemas.errors import GistlineError, SettingsError

SQLITE = "sqlite:///"
_OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
_SQLITE_WAIT_SECONDS = 30
_POSTGRES_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "30000"}
"""A lost server must not keep its clients waiting. The URL may give other values."""


def create_engine(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text.replace("postgres://", "postgresql://", 1))
    except (ArgumentError, ValueError):
        url = sa.URL.create("unknown")
    if url.get_backend_name() == "postgresql":
        return _postgres_engine(url)
    if not text.startswith(SQLITE) or not url.database:
        raise SettingsError("ledger.url must be postgresql://user:password@host/database or sqlite:///FILE.")
    return _sqlite_engine(Path(text.removeprefix(SQLITE)))  # As it stands: a folder's name may hold ? or %.


def _postgres_engine(url: sa.URL) -> sa.Engine:
    """Keeps nothing in the session, as a pooler such as PgBouncer may give each transaction another connection."""
    try:
        engine = sa.create_engine(
            url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query}),
            hide_parameters=True,
            connect_args={"prepare_threshold": None},
        )
    except ImportError:
        raise SettingsError("A PostgreSQL ledger needs the postgres extra: pip install '.[postgres]'") from None

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A frozen worker must not keep its locks.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10s'")

    return engine


def _sqlite_driver() -> ModuleType:
    """Python's own module or, where the system's SQLite is too old (RHEL 9, Debian 11), one that brings its own."""
    if sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        return sqlite3
    try:
        return import_module("pysqlite3.dbapi2")
    except ImportError:
        raise SettingsError(
            f"The ledger needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. Install Gistline "
            "with a Python that brings its own (`uv python install`), or set ledger.url to a PostgreSQL database."
        ) from None


def _sqlite_engine(path: Path) -> sa.Engine:
    driver = _sqlite_driver()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise GistlineError(
            f"Cannot create the ledger {path}: {error.strerror}. See state_dir and ledger.url."
        ) from None
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        module=driver,
        hide_parameters=True,
        connect_args={"timeout": _SQLITE_WAIT_SECONDS, "isolation_level": None},
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        _use_write_ahead_log(connection, driver)
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A transaction that starts by reading could not wait for the write lock later: it would fail at once.
        connection.exec_driver_sql("BEGIN" if connection.get_execution_options().get("reading") else "BEGIN IMMEDIATE")

    return engine


def _use_write_ahead_log(connection: Any, driver: ModuleType) -> None:
    """SQLite does not wait for the lock that this takes on a new file, so workers that start together must retry."""
    deadline = time.monotonic() + _SQLITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
        except driver.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return
