import asyncio
import json

import pytest
from click.testing import CliRunner

from gistline.cli import cli
from gistline.replay.erasure import register
from gistline.replay.recording import Recording, record
from gistline.replay.traffic import Original, StoredRecord
from schemas.state import State
from streams.ledger.recordings import add_recording
from streams.runtime.topics import AUDIO
from tests.gistline.replay.site import pieces
from tests.gistline.replay.test_recording import Listed, contents
from tests.support.samples import voicemail
from tests.support.smsc import pdus

ERASED, OTHER = "+12025550101", "+12025550102"


def call(recipient, said):
    first, last = pieces(of := voicemail(recipient=recipient), said.encode(), b"end")
    return [StoredRecord(1.0, first, Original(pdus(said, of=of), State.SENT)), StoredRecord(2.0, last)]


@pytest.fixture
def save(ledger):
    def saved(path, arrivals):
        asyncio.run(record(Listed(AUDIO, arrivals), path, lambda: None))
        register(ledger, path)
        return path

    return saved


@pytest.fixture
def erase(ledger_url, tmp_path):
    def erased():
        settings = {"GISTLINE_LEDGER_URL": ledger_url, "GISTLINE_STATE_DIR": str(tmp_path / "state")}
        result = CliRunner().invoke(cli, ["erase", ERASED, "--json"], env=settings, catch_exceptions=False)
        return json.loads(result.stdout)["recordings"]

    return erased


def test_erase_takes_the_subscriber_out_of_every_recording(save, erase, tmp_path):
    theirs, others = call(ERASED, "Secret words"), call(OTHER, "Other words")
    mixed, only = save(tmp_path / "a b.rec", theirs + others), save(tmp_path / "only.rec", theirs)
    untouched = save(tmp_path / "other.rec", others)
    before = untouched.stat().st_ino
    assert erase() == {"cleaned": [str(mixed), str(only)], "out_of_reach": {}}
    assert b"Secret" not in mixed.read_bytes()
    assert asyncio.run(contents(kept := Recording(mixed))) == others
    assert (kept.damage, kept.gaps.erased, mixed.stat().st_mode & 0o777) == (None, 1, 0o600)
    assert (only.exists(), untouched.stat().st_ino) == (False, before)


def test_recording_that_was_being_written_during_an_erasure_is_cleaned(save, erase, tmp_path):
    arrivals = call(ERASED, "Secret words") + call(OTHER, "Other words")
    erase()
    assert b"Secret" not in save(tmp_path / "late.rec", arrivals).read_bytes()


def test_recordings_out_of_reach_are_named_and_another_file_is_left_alone(save, erase, ledger, tmp_path):
    moved, replaced = (save(tmp_path / name, call(ERASED, "Secret words")) for name in ("moved.rec", "replaced.rec"))
    moved.unlink()
    replaced.write_text("notes")
    ledger.call(add_recording, "another-host", far := str(tmp_path / "far.rec"))
    assert set(erase()["out_of_reach"]) == {str(moved), str(replaced), far}
    assert replaced.read_text() == "notes"
    assert erase()["out_of_reach"] == {far: "it was written on another-host: run this there too"}
