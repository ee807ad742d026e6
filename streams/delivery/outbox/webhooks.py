"""Queues result records for the operator's webhook. They leave at once, whatever the subscriber's hours."""

import secrets
import time
from collections.abc import Collection
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa

from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Pdus
from streams.delivery.outbox.batch import Batch
from streams.delivery.outbox.message import HOUR, PRIORITIES, Message
from streams.ledger.entries import Standing, standings
from streams.ledger.outbox_tables import NOTICE, TEXT
from streams.ledger.result_record import result_in_ledger

_TYPES = {TEXT: "voicemail.transcribed", NOTICE: "voicemail.failed"}


def enqueue_webhooks(connection: sa.Connection, results: Collection[Pdus], settings: DeliverySettings) -> None:
    """Call it under `lock_outbox`, once for each result, when that has been saved and its messages are queued."""
    batch, new = Batch(connection, time.time()), []
    found = standings(connection, [pdus.voicemail.id for pdus in results])
    for pdus in results:
        kind = NOTICE if pdus.speech.status == "failed" else TEXT
        message = Message(
            voicemail=pdus.voicemail.id,
            kind=kind,
            channel=Channel.WEBHOOK,
            # Its `webhook-id`. As each is a recipient of its own, a record that is refused holds up no other.
            recipient=f"msg_{secrets.token_hex(16)}",
            not_before=batch.now,
            expires_at=batch.now + settings.validity_hours * HOUR,
            body=_payload(_TYPES[kind], found[pdus.voicemail.id], batch.now),
        )
        message.cut(_TYPES[kind], PRIORITIES[pdus.labels.priority], settings.alphabet, batch.now)
        new.append(message)
    batch.add(new)
    batch.finish()


def _payload(type_: str, standing: Standing, now: float) -> str:
    voicemail = standing.voicemail
    data = {
        **result_in_ledger(standing),
        "mailbox": voicemail.mailbox,
        "recipients": voicemail.recipients,
        "caller_number": None if voicemail.withheld else voicemail.caller_number,
        "called_at": datetime.fromtimestamp(voicemail.called_at, UTC),
    }
    return msgspec.json.encode({"type": type_, "timestamp": datetime.fromtimestamp(now, UTC), "data": data}).decode()
