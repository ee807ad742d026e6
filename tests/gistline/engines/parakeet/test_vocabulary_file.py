import gc
import threading
import time
import unicodedata

import pytest

from agents.decoding.parakeet.sounds import keys_of
from gistline.engines import build_agent
from gistline.engines.parakeet import vocabulary_file
from gistline.engines.parakeet.vocabulary_file import LONGEST_LINE, MOST_LINES, VocabularyFile, read_lines
from gistline.settings import load_settings
from schemas.errors import SettingsError

LINES = ["Marta Król", "O'Malley's Bar", "Baxter, Sons & Co", "Nan"]
CLEAN = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.rstrip().encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r").encode() + b"\x1a",
        unicodedata.normalize("NFD", CLEAN).replace("'", "’").encode(),
        f"# Staff\n\n{CLEAN}".replace("\n", " \t\n  ").replace("a K", "a\xa0\u200bK").encode(),
        "".join(f'"{line}",,\r\n' for line in [*LINES, "", "#N/A"]).encode(),
        CLEAN.replace("\n", ";\n").encode(),
        CLEAN.encode("utf-8-sig") * 2,
        f"Name,\n{CLEAN}".replace("a K", "a,K").encode(),
    ],
    ids="clean mark utf-16 big-endian dos-and-mac typography spacing csv empty-column joined two-columns".split(),
)
def test_it_reads_the_same_however_it_was_saved(tmp_path, saved):
    (path := tmp_path / "names.txt").write_bytes(saved)
    assert read_lines(path) == LINES


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("cp1252"), "UTF-8"),
        (b"Marta\n".decode().encode("utf-16-le"), "UTF-8"),
        (b"PK\x03\x04\x14\x00", "UTF-8"),
        (rb"{\rtf1\ansi Marta}", "plain text"),
        (b"Marta\n" + b"Marta, " * LONGEST_LINE, "line 2: over 100 characters"),
        ("\n".join(f"Marta {number}" for number in range(MOST_LINES + 1)).encode(), "over 50,000 lines"),
        (b"\n" * 10_000_001, "over 10 MB"),
    ],
    ids="windows unmarked xlsx rtf one-line too-many too-large".split(),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, saved, cause):
    (path := tmp_path / "names.txt").write_bytes(saved)
    with pytest.raises(SettingsError, match=cause) as refusal:
        read_lines(path)
    assert "Marta" not in str(refusal.value)


def test_decoding_does_not_start_without_its_vocabulary(tmp_path):
    settings = load_settings(environ={"GISTLINE_RECOGNITION_VOCABULARY": str(tmp_path / "absent.txt")})
    with pytest.raises(SettingsError, match="Cannot read the vocabulary"):
        build_agent("decoding", settings)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_change_is_taken_up_and_a_bad_one_leaves_the_last_good_list(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(vocabulary_file, "_RELOAD_SECONDS", 0.02)
    (path := tmp_path / "names.txt").write_text("Marta\n")
    before = set(threading.enumerate())
    file = VocabularyFile(str(path))
    [follower] = set(threading.enumerate()) - before

    path.write_text("Martha\nAna\n")
    until(lambda: len(file.current()) == 2)
    path.unlink()
    until(lambda: "last good vocabulary" in caplog.text)
    assert next(file.current().nearest(keys_of(["Marta"])))[0].text == "Martha"

    file = None
    gc.collect()
    until(lambda: not follower.is_alive())
