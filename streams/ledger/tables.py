"""The ledger's tables, but for the outbox's. Times are seconds since the epoch."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# SQLite numbers rows by itself only in a column of type INTEGER.
Serial = BigInteger().with_variant(Integer, "sqlite")


def voicemail_column(*, primary_key: bool = False) -> Column[str]:
    """A reference to a voicemail. Deleting the voicemail deletes the row."""
    return Column(
        "voicemail",
        Text,
        ForeignKey("voicemails.id", ondelete="CASCADE"),
        primary_key=primary_key,
        nullable=False,
        index=not primary_key,
    )


meta = Table("meta", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False))

voicemails = Table(
    "voicemails",
    metadata,
    Column("id", Text, primary_key=True),
    Column("recipient", Text, nullable=False),
    Column("mailbox", Text, nullable=False),
    Column("accepted_at", Double, nullable=False, index=True),
    Column("envelope", LargeBinary, nullable=False),  # A Voicemail, in MessagePack.
    Column("duration", Double, nullable=False, default=0),
    Column("state", Text, nullable=False),
    Column("reason", Text),  # A short code for why it failed or was withheld.
    Column("due_at", Double, index=True),  # When the sweeper next looks at it. Null: it has no need to.
    Column("published", Boolean, nullable=False, default=False),  # The audio topic has taken it.
    Column("transcribed_at", Double, index=True),  # When its real text reached delivery.
    Column("resubmissions", Integer, nullable=False, default=0),
    Column("result", LargeBinary),  # The first Pdus record with its real text, or else its plain notice.
    Index("voicemails_by_recipient", "recipient", "accepted_at"),
    Index("voicemails_by_mailbox", "mailbox", "accepted_at"),
    Index("voicemails_by_state", "state", "accepted_at"),
)

# The envelopes' `other_recipients`, by which an erasure finds their voicemails.
other_recipients = Table(
    "other_recipients",
    metadata,
    voicemail_column(primary_key=True),
    Column("recipient", Text, primary_key=True, index=True),
)

audio = Table(
    "audio",
    metadata,
    voicemail_column(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("record", LargeBinary, nullable=False),
)

# See `streams.ledger.handovers`. One row made the entry, and any others are copies.
handovers = Table(
    "handovers",
    metadata,
    Column("id", Text, primary_key=True),  # The id that this way in gives the voicemail.
    voicemail_column(),
    Column("source", Text, nullable=False),
    Column("recipient", Text, nullable=False),
    Column("called_at", Double, nullable=False),
    Column("digest", Text, nullable=False),
    Column("loudness", LargeBinary, nullable=False),  # See `streams.admission.loudness`. Empty for a copy.
    Index("handovers_by_recipient", "recipient", "called_at", "source"),
)

# See `streams.ledger.unclaimed`.
unclaimed = Table(
    "unclaimed",
    metadata,
    voicemail_column(primary_key=True),
    Column("kept_at", Double, nullable=False, index=True),
    Column("arrival", LargeBinary, nullable=False),
    Column("extension", Text, nullable=False),
    Column("audio", LargeBinary, nullable=False),
)

# The history that `gistline status` tells. No text or numbers.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    voicemail_column(),
    Column("at", Double, nullable=False),
    Column("event", Text, nullable=False),
    Column("detail", Text, nullable=False),
)

_is_dead_letter = events.c.event == "dead_letter"
Index("dead_letters", events.c.id, sqlite_where=_is_dead_letter, postgresql_where=_is_dead_letter)

# What the console searches, apart from the wide rows of `voicemails`; see `streams.ledger.search_index`.
texts = Table(
    "texts",
    metadata,
    voicemail_column(primary_key=True),
    Column("accepted_at", Double, nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("caller", Text, nullable=False, server_default=""),  # The caller ID's digits.
)
texts_by_caller = Index("texts_by_caller", texts.c.caller, texts.c.accepted_at)

# Totals since the ledger was made. They outlive the entries that they count.
counters = Table(
    "counters", metadata, Column("name", Text, primary_key=True), Column("total", BigInteger, nullable=False)
)

# What some of the counters gained in each minute since the epoch, which tells what has happened lately.
counts_by_minute = Table(
    "counts_by_minute",
    metadata,
    Column("minute", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
)

# See `streams.ledger.process_reports`.
process_reports = Table(
    "process_reports",
    metadata,
    Column("process", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("report", LargeBinary, nullable=False),
)

# Keyed hashes of erased voicemails' ids and recipients: all that `erase` leaves.
erased = Table(
    "erased", metadata, Column("hash", Text, primary_key=True), Column("at", Double, nullable=False, index=True)
)

# Records that a worker began and has not finished; see `streams.runtime.crash_guard`.
strikes = Table(
    "strikes",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("total", Integer, nullable=False),
    Column("at", Double, nullable=False),
)
