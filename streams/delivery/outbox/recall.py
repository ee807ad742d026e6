"""Takes back messages that have not begun to leave, for subscribers who have opted out since they were queued."""

import time
from collections.abc import Callable

import sqlalchemy as sa

from streams.delivery.outbox.batch import Batch
from streams.delivery.outbox.message import WAITING
from streams.ledger.outbox_tables import lock_outbox, messages, parts
from streams.ledger.tables import voicemails

_WAITING = (
    sa.select(messages.c.id, voicemails.c.mailbox, messages.c.recipient)
    .select_from(parts.join(messages).join(voicemails))
    .where(parts.c.state.in_(WAITING))
)


def unwanted(connection: sa.Connection, has_opted_out: Callable[[str, str], bool]) -> list[int]:
    """The waiting messages for which `has_opted_out(mailbox, recipient)` holds. It only reads."""
    return [id_ for id_, mailbox, recipient in connection.execute(_WAITING) if has_opted_out(mailbox, recipient)]


def recall(connection: sa.Connection, ids: list[int]) -> None:
    """Safe to repeat."""
    lock_outbox(connection)
    batch = Batch(connection, time.time())
    for message in batch.load(ids):
        message.recall(batch.now)
    batch.finish()
