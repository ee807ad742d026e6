"""What a release stored still opens, whole. The samples here are never changed: a new version adds its own."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import sqlalchemy as sa

from agents.features.logmel import parakeet_arrays
from agents.shared.signals import unpack
from schemas.audio import Chunk, Features
from streams.delivery.outbox.reports import parts_of
from streams.ledger.entries import history, standings
from streams.ledger.migrations import open_ledger
from streams.runtime.codec import decode, encode
from streams.runtime.topics import TOPICS

HERE = Path(__file__).parent
IDS = ["sample-1", "sample-2", "sample-3"]


def holds(new, old):
    """Whether nothing of the old value is missing from the new one."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) >= len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("sample", sorted(HERE.glob("records-*.msgpack")), ids=lambda path: path.name)
def test_topic_records(sample):
    records = msgspec.msgpack.decode(sample.read_bytes())
    assert {name for name, _ in records} == (set(TOPICS) if sample.stem == "records-1" else {"chunks", "features"})
    for name, value in records:
        assert holds(msgspec.msgpack.decode(encode(decode(TOPICS[name], value))), msgspec.msgpack.decode(value))


@pytest.mark.parametrize("version", [1, 2])
def test_stored_chunk_gives_the_stored_features(version):
    stored = msgspec.msgpack.decode((HERE / f"records-{version}.msgpack").read_bytes())
    records = [decode(TOPICS[name], value) for name, value in stored]
    chunk, features = (next(each for each in records if isinstance(each, kind)) for kind in (Chunk, Features))
    assert chunk.version == features.version == version
    assert unpack(parakeet_arrays(chunk)["mel128"]) == pytest.approx(unpack(features.arrays["mel128"]), abs=0.11)


def shape(connection):
    inspector = sa.inspect(connection)
    return {
        table: (
            {(column["name"], str(column["type"]), column["nullable"]) for column in inspector.get_columns(table)},
            {(index["name"], *index["column_names"]) for index in inspector.get_indexes(table)},
        )
        for table in inspector.get_table_names()
    }


@pytest.mark.parametrize("sample", sorted(HERE.glob("ledger-*.sql")), ids=lambda path: path.name)
def test_ledger_is_migrated_to_the_shape_of_a_new_one_and_keeps_its_entries(sample, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(sample.read_text("utf-8"))
    with (
        closing(open_ledger(f"sqlite:///{tmp_path}/old.db")) as old,
        closing(open_ledger(f"sqlite:///{tmp_path}/new.db")) as new,
    ):
        assert old.call(shape) == new.call(shape), "a change to a table needs a step in migrations.py"
        texted, noticed, waiting = map(old.call(standings, IDS).get, IDS)
        assert (texted.state, noticed.result.speech.error, waiting.state) == ("queued", "a sample", "accepted")
        assert [part.text for part in old.call(parts_of, IDS[0])] == [texted.result.sms.text]
        assert [event.event for event in old.call(history, IDS[0])] == ["accepted", "transcribed", "queued"]
