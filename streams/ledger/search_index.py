"""Keeps `texts`: one short line for each voicemail, from its acceptance on, which `search` scans.

A full-text index would be quicker, but SQLite's keeps the words of an erased voicemail until it is next merged.
"""

import re
import unicodedata
from collections.abc import Iterable

import msgspec
import sqlalchemy as sa

from schemas.addresses import is_mail_address
from schemas.sms import Pdus
from schemas.voicemail import Voicemail
from streams.ledger.database import upsert
from streams.ledger.tables import texts, voicemails

_UNSEARCHED = re.compile("[\0\u0300-\u036f]")
_DASHES = re.compile("[‐-―−]")
_LONGEST_NUMBER = 30
_MOST_REINDEXED = 100_000  # So that an upgrade takes seconds. Older entries keep the lines that they have.
_VOICEMAIL, _PDUS = msgspec.msgpack.Decoder(Voicemail), msgspec.msgpack.Decoder(Pdus)


def index_voicemails(connection: sa.Connection, found: Iterable[tuple[Voicemail, Pdus | None]]) -> None:
    """Write each voicemail's line, with what the stages made of it if they have."""
    rows = [
        {
            "voicemail": voicemail.id,
            "accepted_at": voicemail.accepted_at,
            "caller": digits_of(voicemail.caller_number or "")[:_LONGEST_NUMBER],
            "text": fold(" ".join([*_envelope_words(voicemail), *(_result_words(pdus) if pdus else [])])),
        }
        for voicemail, pdus in found
    ]
    if rows:
        insert = upsert(connection, texts)
        changes = {"text": insert.excluded.text, "caller": insert.excluded.caller}
        connection.execute(insert.on_conflict_do_update(index_elements=["voicemail"], set_=changes), rows)


def reindex(connection: sa.Connection) -> None:
    """Write the lines of the newest entries afresh."""
    newest = sa.select(voicemails.c.id).order_by(voicemails.c.accepted_at.desc()).limit(_MOST_REINDEXED)
    for ids in connection.execute(newest).scalars().partitions(500):
        rows = connection.execute(sa.select(voicemails.c.envelope, voicemails.c.result).where(voicemails.c.id.in_(ids)))
        decoded = [(_VOICEMAIL.decode(envelope), _PDUS.decode(result) if result else None) for envelope, result in rows]
        index_voicemails(connection, decoded)


def digits_of(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def fold(text: str) -> str:
    """Lower case, with no accents, one kind of hyphen, and none of the NULs that PostgreSQL's text cannot hold."""
    return _DASHES.sub("-", _UNSEARCHED.sub("", unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))))


def _envelope_words(voicemail: Voicemail) -> list[str]:
    numbers = [one if is_mail_address(one) else digits_of(one) for one in voicemail.recipients]
    numbers.append(digits_of(voicemail.caller_number or ""))
    names = [voicemail.id, voicemail.label, voicemail.mailbox, voicemail.contact, voicemail.caller_name or ""]
    return [*names, "urgent" if voicemail.urgent else "", *numbers]


def _result_words(pdus: Pdus) -> list[str]:
    """The labels are worded as the console shows them."""
    labels, spoken = pdus.labels, pdus.speech.text
    shown = [f"{labels.priority} priority", labels.category or "", "likely spam" if labels.spam else ""]
    folded = fold(spoken)
    written = [word for word in fold(pdus.sms.text).split() if word not in folded]
    return [*shown, *(digits_of(phone.digits) for phone in pdus.gist.phones), spoken, *written]
