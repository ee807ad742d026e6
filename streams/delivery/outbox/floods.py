"""The hourly cap: withholds one caller's flood, and tells the subscriber how many voicemails that cost."""

from collections import Counter, defaultdict

import sqlalchemy as sa
from msgspec.structs import replace

from schemas.channel import Channel, channel_of
from schemas.notification import Labels
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Pdus
from streams.delivery import policy
from streams.delivery.outbox.batch import Batch, slices
from streams.delivery.outbox.message import HOUR, PRIORITIES, Message
from streams.ledger.outbox_tables import FLOOD_NOTICE, PartState, messages

_CAPS_FOR_ALL_CALLERS = 5  # Caller ID is easy to forge, so a flood may seem to come from many.
_GATHER_SECONDS = 60

_IN_THE_HOUR = (
    sa.select(messages.c.recipient, messages.c.caller, sa.func.count())
    .where(messages.c.recipient.in_(sa.bindparam("recipients", expanding=True)))
    .where(messages.c.not_before > sa.bindparam("start"), messages.c.not_before <= sa.bindparam("end"))
    .group_by(messages.c.recipient, messages.c.caller)
)
_theirs = messages.c.recipient == sa.bindparam("recipient")
_LAST_NOTICE = sa.select(sa.func.max(messages.c.id)).where(
    _theirs, messages.c.not_before > sa.bindparam("start"), messages.c.kind == FLOOD_NOTICE
)
_first = sa.select(sa.func.min(messages.c.id)).where(messages.c.voicemail == sa.bindparam("voicemail"))
_WITHHELD_SINCE = sa.select(sa.func.count()).where(
    _theirs, messages.c.not_before.is_(None), ~messages.c.overtaken, messages.c.id >= _first.scalar_subquery()
)


def caller_of(pdus: Pdus) -> str:
    """Whose allowance it uses. Callers with no number share one, and have a second for what is urgent."""
    return pdus.voicemail.caller_number or ("unknown, urgent" if _is_urgent(pdus) else "unknown")


class HourlyCap:
    """For the messages of one transaction. Each counts in the hour up to the time at which it may leave."""

    def __init__(self, connection: sa.Connection, leaving: list[tuple[Pdus, float]], cap: int) -> None:
        self._cap = cap
        self._totals: dict[tuple[str, float], Counter[str]] = defaultdict(Counter)
        recipients: dict[float, set[str]] = defaultdict(set)
        for pdus, leaves in leaving if cap else ():
            recipients[leaves].update(pdus.voicemail.recipients)
        for leaves, numbers in recipients.items():
            for some in slices(numbers):
                hour = {"recipients": some, "start": leaves - HOUR, "end": leaves}
                for recipient, caller, total in connection.execute(_IN_THE_HOUR, hour):
                    self._totals[recipient, leaves][caller] = total

    def admits(self, pdus: Pdus, recipient: str, leaves: float) -> bool:
        by_caller, caller = self._totals[recipient, leaves], caller_of(pdus)
        swamped = by_caller.total() >= _CAPS_FOR_ALL_CALLERS * self._cap and not _is_urgent(pdus)
        if self._cap and (swamped or by_caller[caller] >= self._cap):
            return False
        by_caller[caller] += 1
        return True


def tell_subscribers(batch: Batch, withheld: dict[str, Pdus], settings: DeliverySettings) -> None:
    """`withheld` has each recipient's first, which must be stored by now.

    A notice waits a little and counts all that follow; at most one leaves an hour.
    """
    for recipient, pdus in withheld.items():
        last = batch.connection.scalar(_LAST_NOTICE, {"recipient": recipient, "start": batch.now - HOUR})
        earlier = next(iter(batch.load([last] if last else [])), None)
        waiting = earlier is not None and all(part.state is PartState.HELD for part in earlier.parts)
        notice = earlier if earlier and waiting else _new_notice(pdus, recipient, earlier, batch.now, settings)
        total = batch.connection.scalar(_WITHHELD_SINCE, {"recipient": recipient, "voicemail": notice.voicemail})
        some = "1 voicemail was" if total == 1 else f"{total} voicemails were"
        verb = "texted" if notice.channel is Channel.SMS else "mailed"
        text = f"{some} not {verb} to you, as a caller left too many in one hour. Check your mailbox."
        notice.cut(text, PRIORITIES["low"], settings.alphabet, batch.now)
        if waiting:
            batch.replace_parts(notice)
        else:
            batch.add([notice])


def _new_notice(pdus: Pdus, recipient: str, earlier: Message | None, now: float, settings: DeliverySettings) -> Message:
    soonest = max(now + _GATHER_SECONDS, (earlier.not_before or 0) + HOUR if earlier else 0)
    leaves = policy.not_before(replace(pdus, labels=Labels()), soonest)  # Not urgent, so it keeps quiet hours.
    return Message(
        voicemail=pdus.voicemail.id,
        kind=FLOOD_NOTICE,
        channel=channel_of(recipient),
        recipient=recipient,
        not_before=leaves,
        expires_at=leaves + settings.validity_hours * HOUR,
    )


def _is_urgent(pdus: Pdus) -> bool:
    return pdus.labels.priority == "high" and not pdus.labels.spam
