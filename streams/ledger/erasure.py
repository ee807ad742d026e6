"""Forgets a subscriber, keeping only keyed hashes, so that what is still in Kafka or in a spool texts nobody."""

import sqlite3
import time
from collections.abc import Collection
from contextlib import closing

import sqlalchemy as sa

from schemas.voicemail import Voicemail
from streams.ledger.database import LedgerUnavailableError, count, upsert
from streams.ledger.meta import keyed_hash, read_meta
from streams.ledger.migrations import open_ledger
from streams.ledger.outbox_tables import lock_outbox, replies
from streams.ledger.tables import erased, other_recipients, voicemails


def erase(connection: sa.Connection, *recipients: str, mailbox: str = "") -> int:
    """Delete the voicemails for these recipients or this mailbox, with audio, text, messages and replies.

    One that has further recipients goes whole, as its every record names them all. Returns how many went.
    """
    lock_outbox(connection)
    secret, now = read_meta(connection, "secret"), time.time()
    spellings = [spelling for recipient in recipients for spelling in (recipient, recipient.lstrip("+"))]
    theirs = voicemails.c.recipient.in_(spellings) | voicemails.c.mailbox.in_([mailbox] if mailbox else [])
    their_numbers = sa.select(voicemails.c.recipient).where(theirs, ~_HAS_SEVERAL_MOBILES)
    connection.execute(sa.delete(replies).where(replies.c.sender.in_(spellings) | replies.c.sender.in_(their_numbers)))
    shared = sa.select(other_recipients.c.voicemail).where(other_recipients.c.recipient.in_(spellings))
    theirs |= voicemails.c.id.in_(shared)
    ids = connection.execute(sa.delete(voicemails).where(theirs).returning(voicemails.c.id)).scalars().all()
    hashes = {keyed_hash(secret, name) for name in (*_owners(mailbox, *recipients), *ids)}
    insert = upsert(connection, erased).on_conflict_do_update(index_elements=["hash"], set_={"at": now})
    connection.execute(insert, [{"hash": hash_, "at": now} for hash_ in sorted(hashes)])
    count(connection, {"erased": len(ids)})
    return len(ids)


def erased_among(connection: sa.Connection, candidates: Collection[Voicemail]) -> set[str]:
    """The ids of those that were erased, or were left for a subscriber before that subscriber's erasure."""
    if not candidates or connection.execute(_ANY_ERASED).first() is None:
        return set()
    secret = read_meta(connection, "secret")
    hashes = {
        name: keyed_hash(secret, name)
        for one in candidates
        for name in (one.id, *_owners(one.mailbox, *one.recipients))
    }
    found = connection.execute(sa.select(erased.c.hash, erased.c.at).where(erased.c.hash.in_(hashes.values())))
    erased_at = {row.hash: row.at for row in found}
    return {
        one.id
        for one in candidates
        if hashes[one.id] in erased_at
        or any(one.called_at <= erased_at.get(hashes[name], -1) for name in _owners(one.mailbox, *one.recipients))
    }


def was_erased(connection: sa.Connection, key: str, voicemail: Voicemail | None) -> bool:
    """For a record on a topic, which may be too broken to have an envelope."""
    by_key = sa.select(erased.c.at).where(erased.c.hash == keyed_hash(read_meta(connection, "secret"), key))
    return bool(connection.execute(by_key).first() or (voicemail and erased_among(connection, [voicemail])))


_HAS_SEVERAL_MOBILES = sa.exists().where(
    other_recipients.c.voicemail == voicemails.c.id, ~other_recipients.c.recipient.contains("@")
)
_ANY_ERASED = sa.select(erased.c.hash).limit(1)


def _owners(mailbox: str, *recipients: str) -> list[str]:
    return [*recipients, f"mailbox {mailbox}"] if mailbox else [*recipients]


def erase_in_ledger(url: str, numbers: set[str], mailbox: str) -> int:
    """Erase, and leave no trace in the ledger's files. Return the number of voicemails."""
    with closing(open_ledger(url)) as ledger:
        total = ledger.call(erase, *numbers, mailbox=mailbox)
    if url.startswith("sqlite:///"):  # Deleted pages are zeroed, but the write-ahead log keeps their older versions.
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=30)) as connection:
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise LedgerUnavailableError("The entries are deleted, but the ledger's log is in use. Run this again.")
    return total
