"""A ledger with senders on it, driven as the delivery stage drives them."""

import asyncio

import sqlalchemy as sa

from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.delivery.outbox.reports import parts_of
from streams.delivery.sender import Sender
from streams.ledger import tables
from tests.support.waiting import until


def accept(connection, records):
    """Give each record's voicemail a ledger row, if it has none."""
    known = set(connection.execute(sa.select(tables.voicemails.c.id)).scalars())
    new = {record.voicemail.id: record.voicemail for record in records if record.voicemail.id not in known}
    rows = [{"id": v.id, "recipient": v.recipient, "mailbox": "", "accepted_at": v.accepted_at} for v in new.values()]
    if rows:
        connection.execute(sa.insert(tables.voicemails).values(envelope=b"", state="accepted"), rows)


class Outbox:
    def __init__(self, database):
        self.database, self.settled, self._running = database, [], {}

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for task in self._running.values():
            task.cancel()
        for outcome in await asyncio.gather(*self._running.values(), return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    def start(self, **settings):
        sender = Sender(self.database, DeliverySettings(**settings), lambda *settled: self.settled.append(settled))
        self._running[sender] = asyncio.create_task(sender.run())
        return sender

    async def stop(self, sender):
        sender.stop()
        await self._running.pop(sender)

    def add(self, *records, not_before=0, **settings):
        """Returns the records that came first."""
        self.database.call(accept, records)
        entries = [OutgoingSms(record, not_before) for record in records]
        winners = self.database.call(enqueue, entries, DeliverySettings(**settings))
        for sender in self._running:
            sender.wake()
        return [entry.pdus for entry in winners]

    def rows(self, query):
        return self.database.call(lambda connection: connection.execute(query).all())

    def standing(self, record):
        columns = tables.voicemails.c
        return tuple(self.rows(sa.select(columns.state, columns.reason).where(columns.id == record.voicemail.id))[0])

    def state(self, record):
        return self.standing(record)[0]

    def parts(self, record):
        return self.database.call(parts_of, record.voicemail.id)

    def part_states(self, record):
        return [part.state for part in self.parts(record)]

    def history(self, record):
        events = tables.events.c
        query = sa.select(events.event).where(events.voicemail == record.voicemail.id).order_by(events.id)
        return [event for (event,) in self.rows(query)]

    def counter(self, name):
        return dict(self.rows(sa.select(tables.counters))).get(name, 0)

    async def outcomes(self, *records):
        """Wait until none of them is queued."""
        await until(lambda: not any(self.state(record) == "queued" for record in reversed(records)))
        return [self.state(record) for record in records]
