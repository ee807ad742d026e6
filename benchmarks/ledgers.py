"""A large ledger for benchmarks, written in SQL so that a million entries take about a minute."""

import json
import time

import msgspec
import sqlalchemy as sa

from benchmarks.recordings import EXAMPLES
from schemas.notification import Labels
from schemas.sms import Pdus, Sms
from schemas.speech import Speech, Word
from schemas.summary import Gist
from schemas.voicemail import Voicemail

FAILED = 100
SUBSCRIBERS = 50_000
BUSY_MAILBOX = "sales"

_SPREAD = 2_654_435_761  # Scatters the ids, as real ones are hashes.
_NUMBERS = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :entries)"
_ROWS = (
    f"""voicemails (id, recipient, mailbox, accepted_at, envelope, duration, state, published, resubmissions, result)
    {_NUMBERS} SELECT 'v' || (n * CAST({_SPREAD} AS BIGINT) % 4294967296), '+1202' || (5000000 + n % {SUBSCRIBERS}),
        CASE WHEN n % 10 = 0 THEN '{BUSY_MAILBOX}' ELSE 'm' || n % {SUBSCRIBERS} END, :start + n * 0.5, :envelope, 30,
        CASE WHEN n <= {FAILED} THEN 'failed' ELSE 'delivered' END, true, 0, :result FROM numbers""",
    "texts (voicemail, accepted_at, text) SELECT id, accepted_at, :text FROM voicemails",
    """events (voicemail, at, event, detail) SELECT id, accepted_at,
        CASE state WHEN 'failed' THEN 'dead_letter' ELSE state END, '' FROM voicemails""",
    """messages (voicemail, kind, recipient, state, overtaken, not_before, expires_at, late_at, encoding, taken_at)
    SELECT id, 'text', recipient, state, false, accepted_at, 0, 0, 'gsm7', accepted_at FROM voicemails""",
    """parts (message, position, priority, text, user_reference, state, changed_at, attempts, doubts)
    SELECT id, 1, 1, :sms, 1, state, taken_at, 1, 0 FROM messages""",
)


def entry_id(number: int) -> str:
    """Entries are numbered from 1, oldest first."""
    return f"v{number * _SPREAD % 2**32}"


def subscriber_of(number: int) -> str:
    return f"+1202{5_000_000 + number % SUBSCRIBERS}"


def fill(connection: sa.Connection, entries: int) -> None:
    """Finished copies of one 80-word voicemail, two a second up to now, each with its SMS and no audio.

    A tenth are for one mailbox. The oldest few failed, with a dead letter.
    """
    text, now = json.loads((EXAMPLES / "manifest.jsonl").read_text().splitlines()[0])["text"], time.time()
    voicemail = Voicemail(id="v", recipient="+12025550100", accepted_at=now, called_at=now)
    speech = Speech(status="ok", duration=30, words=[Word(word, 0, 1, 0.9) for word in text.split()])
    sms = Sms(text=text[:160], encoding="gsm7", pdus=[])
    pdus = Pdus(voicemail=voicemail, speech=speech, gist=Gist(), labels=Labels(), summary="", sms=sms, late_sms=sms)
    values = {
        "entries": entries,
        "start": now - entries / 2,
        "text": text.lower(),
        "sms": sms.text,
        "envelope": msgspec.msgpack.encode(voicemail),
        "result": msgspec.msgpack.encode(pdus),
    }
    # Only PostgreSQL gathers statistics by itself, so only its ledger has any in service.
    analysing = ["ANALYZE"] if connection.dialect.name == "postgresql" else []
    if not analysing:
        connection.exec_driver_sql("PRAGMA cache_size=-300000")
    for statement in (*(f"INSERT INTO {rows}" for rows in _ROWS), *analysing):
        connection.execute(sa.text(statement), values)
    if not analysing:
        connection.exec_driver_sql("PRAGMA cache_size=-2000")  # The default, as in service.
