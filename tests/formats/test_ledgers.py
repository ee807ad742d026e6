"""Each stored version of the ledger opens whole. `ledger-N.sql` is a dump from SQLite, and `.pgsql` from PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import psycopg
import pytest
import sqlalchemy as sa

from gistline.monitoring.reports import Report
from gistline.sources.arrival import Arrival
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.keywords import take_replies
from streams.delivery.outbox.reports import parts_of
from streams.delivery.smpp.replies import Reply
from streams.ledger.database import Database
from streams.ledger.entries import history, standings
from streams.ledger.erasure import erase
from streams.ledger.migrations import STEPS, migrate, open_ledger
from streams.ledger.outbox_tables import parts
from streams.ledger.process_reports import read_reports
from streams.ledger.recordings import recordings
from streams.ledger.replies import list_replies, opted_out_among
from streams.ledger.unclaimed import unclaimed_arrivals

HERE = Path(__file__).parent
IDS = ["sample-1", "sample-2", "sample-3"]
VERSIONS = sorted(int(path.stem.removeprefix("ledger-")) for path in HERE.glob("ledger-*.sql"))


@pytest.fixture
def restore(ledger_url):
    """Loads a sample into each kind of database, and leaves it unmigrated."""

    def restore(version):
        if ledger_url.startswith("sqlite"):
            with closing(sqlite3.connect(ledger_url.removeprefix("sqlite:///"))) as connection:
                connection.executescript((HERE / f"ledger-{version}.sql").read_text("utf-8"))
        else:
            with psycopg.connect(ledger_url) as connection:
                connection.execute((HERE / f"ledger-{version}.pgsql").read_text("utf-8"))
        return ledger

    with closing(Database(ledger_url)) as ledger:
        yield restore


@pytest.fixture
def new_ledger(ledger_url, request):
    is_sqlite = ledger_url.startswith("sqlite")
    url = f"{ledger_url}.new" if is_sqlite else request.getfixturevalue("postgres").new_database()
    with closing(open_ledger(url)) as ledger:
        yield ledger


def shape(connection):
    inspector = sa.inspect(connection)
    return {
        table: (
            {(column["name"], str(column["type"]), column["nullable"]) for column in inspector.get_columns(table)},
            {(index["name"], index["unique"], *index["column_names"]) for index in inspector.get_indexes(table)},
            {(*key["constrained_columns"], key["referred_table"]) for key in inspector.get_foreign_keys(table)},
        )
        for table in inspector.get_table_names()
    }


def rows(connection):
    """By table. The version changes, and the search's `texts` are made from the entries."""
    found = {
        table: connection.exec_driver_sql(f"SELECT * FROM {table} ORDER BY 1, 2").mappings().all()
        for table in sa.inspect(connection).get_table_names()
    }
    found["meta"] = [row for row in found["meta"] if row["name"] != "version"]
    found["texts"] = [{"voicemail": row["voicemail"]} for row in found["texts"] if row["voicemail"] in IDS[:2]]
    return found


def test_there_is_a_sample_of_todays_version():
    assert VERSIONS[-1] == len(STEPS) + 1


@pytest.mark.parametrize("version", VERSIONS)
def test_it_is_migrated_to_the_shape_of_a_new_one_and_keeps_every_row(restore, new_ledger, version):
    ledger = restore(version)
    before = ledger.call(rows)
    ledger.call(migrate)
    assert ledger.call(shape) == new_ledger.call(shape), "a change to a table needs a step in migrations.py"
    after = ledger.call(rows)
    for table, old_rows in before.items():
        assert all(old.items() <= new.items() for old, new in zip(old_rows, after[table], strict=True)), table

    texted, noticed, waiting = map(ledger.call(standings, IDS).get, IDS)
    assert (texted.state, noticed.result.speech.error, waiting.state) == ("queued", "a sample", "accepted")
    assert ledger.call(parts_of, IDS[0])[0].text == texted.result.sms.text
    assert [event.event for event in ledger.call(history, IDS[0])][:3] == ["accepted", "transcribed", "queued"]


def test_a_migrated_one_takes_an_answer_and_erases_it_with_the_old_messages(restore):
    def texts(connection):
        return connection.scalars(sa.select(parts.c.text).order_by(parts.c.id)).all()

    ledger = restore(1)
    ledger.call(migrate)
    ledger.call(take_replies, [Reply("+12025550100", "help")], DeliverySettings(help_text="Call us."))
    assert ledger.call(texts)[2:] == ["Call us."]
    assert (ledger.call(erase, "+12025550100"), ledger.call(texts)) == (3, [])


def test_recipients_replies_kept_voicemails_and_reports_are_read_back(restore):
    ledger = restore(6)
    ledger.call(migrate)
    shared = ledger.call(standings, IDS)[IDS[0]].voicemail
    assert shared.recipients == ("+12025550100", "+12025550101", "ana@example.com")
    (reply,) = ledger.call(list_replies)
    assert ledger.call(opted_out_among, [reply.sender, shared.recipient]) == {"+12025550102"}
    (arrival,) = ledger.call(unclaimed_arrivals).values()
    assert msgspec.msgpack.decode(arrival, type=Arrival).addresses == ("1009@example.com",)
    (report,) = ledger.call(read_reports, 0, "")
    assert msgspec.json.decode(report, type=Report).routes == {"smsc": None}
    assert ledger.call(recordings) == [("pbx", "/var/lib/gistline/monday.rec")]
