"""The ledger behind a connection pooler, on a system whose SQLite is old, and opened by two at once."""

import sqlite3
import sys
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa

from devtools.postgres import pgbouncer
from schemas.errors import SettingsError
from streams.ledger.meta import read_meta
from streams.ledger.migrations import open_ledger
from streams.ledger.tables import meta
from tests.support.needs import need


def show(connection, setting):
    return connection.exec_driver_sql(f"SHOW {setting}").scalar()


def add_fact(connection, name):
    return connection.execute(sa.insert(meta).values(name=name, value="v").returning(meta.c.name)).scalar()


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_two_processes_share_pgbouncer_with_its_default_settings(postgres, mode):
    with (
        pgbouncer(need("pgbouncer"), postgres.new_database(), mode) as url,
        closing(open_ledger(url)) as one,
        closing(open_ledger(url)) as other,
    ):
        for number in range(12):  # psycopg would prepare a statement at its sixth use.
            assert one.call(add_fact, f"fact {number}") == f"fact {number}"
            assert other.call(read_meta, f"fact {number}") == one.call(read_meta, f"fact {number}") == "v"
        assert one.call(show, "idle_in_transaction_session_timeout") == "10s"


def test_options_in_the_url_reach_postgresql(postgres):
    with closing(open_ledger(f"{postgres.new_database()}?options=-c%20statement_timeout%3D77s")) as ledger:
        assert ledger.call(show, "statement_timeout") == "77s"
        assert ledger.call(show, "idle_in_transaction_session_timeout") == "10s"


@pytest.fixture
def old_sqlite(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")


@pytest.mark.usefixtures("old_sqlite")
def test_old_sqlite_is_replaced_by_the_bundled_one(tmp_path):
    bundled = pytest.importorskip("pysqlite3", reason="is built only for Linux on x86")
    with closing(open_ledger(f"sqlite:///{tmp_path}/ledger.db")) as ledger:
        assert ledger.call(lambda connection: isinstance(connection.connection.driver_connection, bundled.Connection))
        assert ledger.call(add_fact, "fact") == "fact"


@pytest.mark.usefixtures("old_sqlite")
def test_old_sqlite_with_no_other_is_refused_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysqlite3.dbapi2", None)
    with pytest.raises(SettingsError, match=r"needs SQLite 3\.35 .* has 3\.34\.1.* PostgreSQL"):
        open_ledger(f"sqlite:///{tmp_path}/ledger.db")
    assert not list(tmp_path.iterdir())


def test_a_new_sqlite_ledger_waits_for_a_worker_that_is_starting_too(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.db", isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := threading.Timer(0.5, other.rollback)).start()
        try:
            with closing(open_ledger(f"sqlite:///{tmp_path}/ledger.db")) as ledger:
                assert ledger.call(lambda connection: connection.scalar(sa.text("PRAGMA journal_mode"))) == "wal"
        finally:
            release.join()
