"""Finds the part that a receipt is about.

The id in a receipt may be in another base than the one in the response, may be used again by a restarted SMSC, and
may reach the ledger first. So a receipt must also fit the recipient, and one that fits no part is kept for a while.

When a response is lost, so is the id. The receipt is then known by its reference or, failing that, by elimination.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.batch import Batch, slices
from streams.delivery.outbox.message import IN_DOUBT, UNCONFIRMED, Message, Part
from streams.delivery.smpp.receipts import Receipt, ending, id_key, line_of, other_bases
from streams.ledger.outbox_tables import early_receipts, messages, parts

KEPT_SECONDS = 3600

_BY_KEY = sa.select(parts.c.message).where(parts.c.receipt_key.in_(sa.bindparam("keys", expanding=True)))
_IN_DOUBT = (
    sa.select(parts.c.user_reference, messages.c.recipient, parts.c.message)
    .join_from(parts, messages)
    .where(parts.c.state.in_(sorted(IN_DOUBT)), parts.c.channel == Channel.SMS)
)
_TRIED = (
    sa.select(parts.c.id, parts.c.state, parts.c.doubts, parts.c.smsc_id)
    .join_from(parts, messages)
    .where(messages.c.recipient == sa.bindparam("recipient"), parts.c.attempts > 0)
)
_OWED_A_RECEIPT = IN_DOUBT | UNCONFIRMED
_EARLY = sa.select(early_receipts.c.id, early_receipts.c.receipt).where(
    early_receipts.c.key.in_(sa.bindparam("keys", expanding=True))
)
_DROP_OLD = sa.delete(early_receipts).where(early_receipts.c.at < sa.bindparam("before"))
_Found = tuple[Message, Part]


def apply_receipts(batch: Batch, receipts: list[Receipt], new_keys: list[str], settings: DeliverySettings) -> None:
    """Apply these receipts, and any kept ones that were waiting for the parts with `new_keys`."""
    connection = batch.connection
    kept = {
        id_: msgspec.msgpack.decode(stored, type=Receipt)
        for keys in slices(_in_all_bases(new_keys))
        for id_, stored in connection.execute(_EARLY, {"keys": keys})
    }
    if not kept and not receipts:
        return
    batch.save_parts()
    candidates = _Candidates(batch, [*kept.values(), *receipts])

    def apply(receipt: Receipt) -> bool:
        if found := candidates.find(receipt):
            message, part = found
            message.take_receipt(part, receipt, settings, batch.now)
        return found is not None

    for used in slices(id_ for id_, receipt in sorted(kept.items()) if apply(receipt)):
        connection.execute(sa.delete(early_receipts).where(early_receipts.c.id.in_(used)))
    if unmatched := [replace(receipt, line="") for receipt in receipts if not apply(receipt)]:
        rows = [{"key": id_key(r.message_id), "at": batch.now, "receipt": msgspec.msgpack.encode(r)} for r in unmatched]
        connection.execute(sa.insert(early_receipts), rows)
    batch.counts["receipts_unmatched"] += connection.execute(_DROP_OLD, {"before": batch.now - KEPT_SECONDS}).rowcount


class _Candidates:
    """The parts that some receipts could be about."""

    def __init__(self, batch: Batch, receipts: list[Receipt]) -> None:
        self._batch = batch
        self._references = {receipt.reference for receipt in receipts}
        self._lines = {receipt.line for receipt in receipts}
        self._by_key: dict[str | None, list[_Found]] = defaultdict(list)
        for keys in slices(_in_all_bases(id_key(receipt.message_id) for receipt in receipts)):
            for found in self._load(batch.connection.execute(_BY_KEY, {"keys": keys}).scalars()):
                self._by_key[found[1].receipt_key].append(found)

    def find(self, receipt: Receipt) -> _Found | None:
        """By id and reference; else by reference, for a part whose id we never heard; by id; by elimination."""
        key = id_key(receipt.message_id)
        same, converted = self._awaiting([key], receipt), self._awaiting(other_bases(key), receipt)
        for message, part in same + converted:
            if part.user_reference == receipt.reference:
                return message, part
        named = self._named_by(receipt) if receipt.reference else []
        return next(iter(named if len(named) == 1 else same + converted), None) or self._only_claimant(receipt)

    def _awaiting(self, keys: list[str], receipt: Receipt) -> list[_Found]:
        """Newest first, in case the SMSC has used an id twice."""
        fitting = [
            (message, part)
            for key in keys
            for message, part in self._by_key.get(key, ())
            if part.receipt_key and (not receipt.endings or ending(message.recipient) in receipt.endings)
        ]
        return sorted(fitting, key=lambda found: -found[1].id)

    def _named_by(self, receipt: Receipt) -> list[_Found]:
        return [
            (message, part)
            for message, part in self._in_doubt
            if part.user_reference == receipt.reference
            and part.state in IN_DOUBT
            and ending(message.recipient) in receipt.endings
        ]

    def _only_claimant(self, receipt: Receipt) -> _Found | None:
        """The recipient's one part in doubt, unless another could own the receipt: a wrong guess loses a voicemail."""
        if receipt.reference or not receipt.line:
            return None
        fitting = [
            (m, part) for m, part in self._in_doubt if part.state in IN_DOUBT and line_of(m.recipient) == receipt.line
        ]
        if len(fitting) != 1:
            return None
        (message, part), keys = fitting[0], _in_all_bases([id_key(receipt.message_id)])
        for id_, state, doubts, smsc_id in self._batch.connection.execute(
            _TRIED, {"recipient": message.recipient}
        ).all():
            if id_ != part.id and (state in _OWED_A_RECEIPT or doubts or (smsc_id and id_key(smsc_id) in keys)):
                return None
        return message, part

    @cached_property
    def _in_doubt(self) -> list[_Found]:
        return self._load(
            message
            for reference, recipient, message in self._batch.connection.execute(_IN_DOUBT).all()
            if reference in self._references or line_of(recipient) in self._lines
        )

    def _load(self, ids: Iterable[int]) -> list[_Found]:
        return [(message, part) for message in self._batch.load(ids) for part in message.parts]


def _in_all_bases(keys: Iterable[str]) -> set[str]:
    return {form for key in keys for form in (key, *other_bases(key))}
