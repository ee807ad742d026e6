"""What the outbox holds, for status, the console and metrics."""

from collections.abc import Collection

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from schemas.channel import Channel
from streams.ledger.outbox_tables import ASIDES, PartState, messages, parts

_UNSENT = (PartState.READY, PartState.DEFERRED, PartState.SUBMITTING, PartState.UNKNOWN)


class PartReport(Struct, frozen=True, kw_only=True):
    kind: str
    """Of its message: `notice`, `text`, `notice RUN` or `replay RUN` if it was sent again, or one of `ASIDES`."""
    channel: Channel
    message: int
    """The same for the parts of one message. A voicemail has a message for each recipient."""
    position: int
    text: str
    """Private. For a mail it is the subject, and for a webhook its type."""
    state: PartState
    changed_at: float
    due_at: float | None
    """When a held or deferred part is next tried, or when a part in another state stops waiting."""
    attempts: int
    route: str | None
    """The setting that names where it last went: `smsc`, `provider`, `smtp` and so on."""
    smsc_id: str | None
    error: str | None
    taken_at: float | None
    """When the SMSC or gateway took its message's last part."""

    @property
    def is_aside(self) -> bool:
        """Its outcome is not the voicemail's."""
        return self.kind in ASIDES or self.channel is Channel.WEBHOOK

    @property
    def held_until(self) -> float | None:
        return self.due_at if self.state is PartState.HELD else None

    @property
    def missed_receipt(self) -> bool:
        """It waited for a receipt in vain. One that was owed none became `sent` at the moment that it was taken."""
        return self.state is PartState.SENT and self.changed_at > (self.taken_at or 0)


class Backlog(Struct, frozen=True):
    waiting: int
    """Parts that are due to leave and have not been taken."""
    oldest: float | None
    """When the first of those became due."""
    held: int
    """Parts that wait for their not-before time."""


def parts_of(connection: sa.Connection, voicemail_id: str) -> list[PartReport]:
    """The parts of each of a voicemail's messages, oldest message first."""
    return parts_by_voicemail(connection, [voicemail_id])[voicemail_id]


def parts_by_voicemail(connection: sa.Connection, ids: Collection[str]) -> dict[str, list[PartReport]]:
    columns = [parts.c[name] if name in parts.c else messages.c[name] for name in PartReport.__struct_fields__]
    query = sa.select(messages.c.voicemail, *columns).join_from(messages, parts).where(messages.c.voicemail.in_(ids))
    found: dict[str, list[PartReport]] = {id_: [] for id_ in ids}
    for row in connection.execute(query.order_by(messages.c.id, parts.c.position)):
        found[row.voicemail].append(msgspec.convert(row, PartReport, from_attributes=True))
    return found


def any_unsent(connection: sa.Connection, channel: Channel) -> bool:
    """Whether some part waits for its first answer."""
    waiting = parts.c.state.in_([PartState.READY, PartState.SUBMITTING])
    return connection.scalar(sa.select(parts.c.id).where(waiting, parts.c.channel == channel).limit(1)) is not None


def backlog(connection: sa.Connection) -> Backlog:
    """Its cost grows with the backlog, not with the ledger."""
    unsent = sa.select(sa.func.count(), sa.func.min(messages.c.not_before)).join_from(parts, messages)
    waiting, oldest = connection.execute(unsent.where(parts.c.state.in_(_UNSENT))).one()
    held = connection.execute(sa.select(sa.func.count()).where(parts.c.state == PartState.HELD)).scalar_one()
    return Backlog(waiting, oldest, held)
