"""A voicemail's state, which follows from those of its messages: one for each recipient. A webhook's has no say."""

from collections import defaultdict

import sqlalchemy as sa

from schemas.channel import Channel
from schemas.state import State
from streams.delivery.policy import OPTED_OUT
from streams.ledger.outbox_tables import ASIDES, messages
from streams.ledger.tables import voicemails

OVER_CAP = "hourly_cap"

# The first of these that any of its messages has is the voicemail's.
_PRECEDENCE = (State.QUEUED, State.FAILED, State.EXPIRED, State.SENT, State.DELIVERED, State.WITHHELD)
_REASONS = {State.FAILED: "undeliverable", State.EXPIRED: "validity_ended", State.WITHHELD: OPTED_OUT}
_MESSAGES = (
    sa.select(messages.c.voicemail, messages.c.state, messages.c.not_before)
    .where(messages.c.voicemail.in_(sa.bindparam("ids", expanding=True)), ~messages.c.overtaken)
    .where(messages.c.kind.not_in(sorted(ASIDES)), messages.c.channel != Channel.WEBHOOK)
    .order_by(messages.c.id)
)
_UPDATE = sa.update(voicemails).where(voicemails.c.id == sa.bindparam("row"))


def update_standing(connection: sa.Connection, ids: list[str]) -> list[tuple[str, State]]:
    """Call it once their messages are saved. Returns each one's state."""
    reasons: dict[str, dict[State, str | None]] = defaultdict(dict)
    for id_, state, not_before in connection.execute(_MESSAGES, {"ids": ids}):
        reasons[id_][State(state)] = OVER_CAP if not_before is None else _REASONS.get(state)
    states = [(id_, min(reasons[id_], key=_PRECEDENCE.index)) for id_ in sorted(reasons)]
    if rows := [{"row": id_, "state": state, "reason": reasons[id_][state]} for id_, state in states]:
        connection.execute(_UPDATE, rows)
    return states
