"""The outbox's tables. Times are seconds since the epoch."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from schemas.channel import Channel
from streams.ledger.tables import Serial, metadata

NOTICE, TEXT = "notice", "text"
FLOOD_NOTICE, TRANSCRIPT, ANSWER = "flood_notice", "transcript", "answer"
ASIDES = frozenset({FLOOD_NOTICE, TRANSCRIPT, ANSWER})
"""The kinds of message that are not a voicemail's own SMS."""
_OUTBOX_LOCK = sa.select(sa.func.pg_advisory_xact_lock(0x6F75_7462))


class PartState(StrEnum):
    """Where an SMS part stands. Each of the first six has a timer, `due_at`: see `Message.time_out`."""

    HELD = "held"
    """Until the message's not-before time."""
    READY = "ready"
    SUBMITTING = "submitting"
    """Leased by a sender, which may have written it."""
    DEFERRED = "deferred"
    """Refused for now."""
    UNKNOWN = "unknown"
    """Perhaps written, and never answered. A receipt or a late response may still tell."""
    ACCEPTED = "accepted"
    """Taken by the SMSC, which owes a receipt."""
    SENT = "sent"
    """Taken, with no receipt. One that comes after all still counts."""
    DELIVERED = "delivered"
    FAILED = "failed"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    """Its subscriber opted out, or a later message overtook it, as the real text overtakes a plain notice."""


# See `streams.ledger.replies`.
replies = Table(
    "replies",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("sender", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("keyword", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Index("replies_by_sender", "sender", "at"),
)

# Keyed hashes of the numbers that have said STOP. They never expire.
opt_outs = Table("opt_outs", metadata, Column("hash", Text, primary_key=True), Column("at", Double, nullable=False))

# Ids are never used twice, so that an answer about an erased part cannot settle a new one.
messages = Table(
    "messages",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("voicemail", Text, ForeignKey("voicemails.id", ondelete="CASCADE"), index=True),  # Null for an ANSWER.
    Column("kind", Text, nullable=False),  # NOTICE, TEXT, one of ASIDES, or the run that sent it again.
    Column("recipient", Text, nullable=False),
    Column("state", Text, nullable=False),  # A ledger State.
    Column("overtaken", Boolean, nullable=False),  # Another of its voicemail's messages gives the voicemail's state.
    Column("not_before", Double),  # Null if withheld, so that a flood does not count against the cap.
    Column("expires_at", Double, nullable=False),
    Column("late_at", Double, nullable=False),
    Column("late_text", Text),  # Null once it is too late to change the text.
    Column("encoding", Text, nullable=False),
    Column("reference", Integer),  # Ties its parts together, if it may have several.
    Column("taken_at", Double, index=True),  # When the SMSC or gateway took its last part.
    Column("caller", Text, nullable=False, server_default=""),  # Whose allowance under the hourly cap it uses.
    Column("reply", Serial, ForeignKey("replies.id", ondelete="CASCADE"), index=True),  # The one that it answers.
    Column("channel", Text, nullable=False, server_default=Channel.SMS.value),
    Column("body", Text),  # A mail's text or a webhook's JSON, until the message has an outcome.
    Index("messages_once", "voicemail", "kind", "recipient", unique=True),
    Index("messages_by_hour", "recipient", "not_before"),
    sqlite_autoincrement=True,
)
_concatenated = messages.c.reference.is_not(None)
Index(
    "messages_references",
    messages.c.recipient,
    messages.c.id,
    sqlite_where=_concatenated,
    postgresql_where=_concatenated,
)

parts = Table(
    "parts",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("message", Serial, ForeignKey("messages.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("position", Integer, nullable=False),
    Column("priority", Integer, nullable=False),  # The lowest leaves first.
    Column("text", Text, nullable=False),
    Column("user_reference", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("due_at", Double, index=True),
    Column("attempts", Integer, nullable=False),
    Column("doubts", Integer, nullable=False),  # Attempts whose outcome was never learnt.
    Column("route", Text),
    Column("smsc_id", Text),
    Column("receipt_key", Text, index=True),  # `id_key(smsc_id)`, while a receipt could still change its state.
    Column("error", Text),
    Column("channel", Text, nullable=False, server_default=Channel.SMS.value),  # Its message's, for the index.
    Index("parts_queue", "state", "channel", "priority", "message"),
    sqlite_autoincrement=True,
)

# Receipts that came before the response that tells whose they are.
early_receipts = Table(
    "early_receipts",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("at", Double, nullable=False, index=True),
    Column("receipt", LargeBinary, nullable=False),  # A Receipt, in MessagePack.
)


def lock_outbox(connection: sa.Connection) -> None:
    """Make this the only transaction that changes the outbox, as it is already on SQLite.

    Call it before locking any other row, or PostgreSQL may have to break a deadlock.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(_OUTBOX_LOCK)
