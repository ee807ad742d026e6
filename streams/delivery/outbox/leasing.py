"""Chooses the parts that leave next and the route of each, and holds back a recipient who has been refused."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from schemas.state import State
from streams.delivery.outbox.batch import Batch, slices
from streams.delivery.outbox.message import IN_DOUBT, WAITING, Message, Part
from streams.ledger.outbox_tables import ANSWER, PartState, messages, parts
from streams.ledger.replies import opted_out_among

_HEAD_START_SECONDS = 1
_DUE_STATES = (PartState.READY, PartState.DEFERRED)

_ready = (
    sa.select(parts.c.message)
    .where(parts.c.state == PartState.READY, parts.c.channel == sa.bindparam("channel"))
    .limit(sa.bindparam("room"))
)
_READY = _ready.order_by(parts.c.priority, parts.c.message)
_LEAST_TRIED = _ready.order_by(parts.c.attempts, parts.c.priority, parts.c.message)
_QUEUED_FOR = sa.select(messages.c.id).where(
    messages.c.recipient.in_(sa.bindparam("recipients", expanding=True)), messages.c.state == State.QUEUED
)


class Offer(NamedTuple):
    """What one route can take now."""

    route: str
    room: int
    """In parts."""
    whole_messages: bool = False
    probing: bool = False
    """It has been refusing, so it takes few. Those go to the least tried, or refused ones would use them all."""
    failed_at: Callable[[str], float] = lambda _: 0
    """When it last failed a recipient whom it keeps failing, or else 0. Such a recipient tries each route in turn."""
    channel: Channel = Channel.SMS


class Submission(Struct, frozen=True, eq=False):
    """One request to a route: a part, or for a gateway all of a message's parts that had not been taken."""

    message: Message
    parts: list[Part]
    route: str


def with_room(offers: list[Offer]) -> dict[Channel, list[Offer]]:
    """The offers of each channel whose best route has room."""
    by_channel: dict[Channel, list[Offer]] = defaultdict(list)
    for offer in offers:
        by_channel[offer.channel].append(offer)
    return {channel: its_offers for channel, its_offers in by_channel.items() if its_offers[0].room}


def lease(batch: Batch, offers: list[Offer], settings: DeliverySettings) -> list[Submission]:
    """`offers` are one channel's, in order of preference. The first sets how many parts leave."""
    best, rooms = offers[0], {offer.route: offer.room for offer in offers}
    leased: list[Submission] = []
    room = best.room
    for message in _next_wanted(batch, best):
        if room <= 0:
            break
        if message.expires_at <= batch.now:  # Its timer is among those left over.
            continue
        message.revise(settings.alphabet, batch.now)
        if not message.parts[0].id:
            batch.replace_parts(message)
        open_offers = [offer for offer in offers if rooms[offer.route] > 0]
        offer = min(open_offers, key=lambda offer: offer.failed_at(message.recipient))
        groups = _whole(message, batch.now) if offer.whole_messages else _singly(message, min(room, rooms[offer.route]))
        for group in groups:
            for part in group:
                message.lease(part, offer.route, batch.now)
            leased.append(Submission(message, group, offer.route))
            room -= len(group)
            rooms[offer.route] -= len(group)
    return leased


def hold_back(batch: Batch, until: dict[str, float]) -> None:
    """Defer all that is due for these recipients. One message for each then tries first, and the rest follow it.

    That is the least tried one, so a message that is refused for its own sake does not shut out the others.
    """
    due: dict[str, list[tuple[int, Part]]] = defaultdict(list)
    for some in slices(until):
        for message in batch.load(batch.connection.scalars(_QUEUED_FOR, {"recipients": some})):
            due[message.recipient] += [(message.id, part) for part in message.parts if part.state in _DUE_STATES]
    for recipient, found in due.items():
        first = min(((part.attempts, part.priority, id_) for id_, part in found), default=(0, 0, 0))[-1]
        for id_, part in found:
            part.move(PartState.DEFERRED, batch.now, until[recipient] + _HEAD_START_SECONDS * (id_ != first))


def _next_wanted(batch: Batch, offer: Offer) -> list[Message]:
    """The head of the queue. Here every SMS for a number that has said STOP is cancelled, however it was queued."""
    asked = {"channel": offer.channel, "room": offer.room}
    while True:
        batch.save_parts()
        head = batch.load(batch.connection.scalars(_LEAST_TRIED if offer.probing else _READY, asked))
        stopped = opted_out_among(batch.connection, {message.recipient for message in head})
        unwanted = [message for message in head if message.recipient in stopped and message.kind != ANSWER]
        if not sum(message.recall(batch.now) for message in unwanted):
            return head


def _singly(message: Message, room: int) -> list[list[Part]]:
    return [[part] for part in message.parts if part.state is PartState.READY][:room]


def _whole(message: Message, now: float) -> list[list[Part]]:
    """All parts at once, or none: the route sends the whole text, so a part left over would send it again."""
    waiting = [part for part in message.parts if part.state in WAITING]
    if any(part.state in IN_DOUBT for part in message.parts):
        for part in waiting:
            part.move(PartState.DEFERRED, now, now + _HEAD_START_SECONDS)
        return []
    return [waiting] if waiting else []
