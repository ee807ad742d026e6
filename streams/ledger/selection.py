"""Which voicemails an operator means, and what the ledger knows about them."""

import time
from collections.abc import AsyncIterator
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from schemas.voicemail import LIVE_RUN, Voicemail
from streams.ledger.database import Database
from streams.ledger.entries import Standing, standing_of
from streams.ledger.tables import events, voicemails

CLOCK_SKEW_SECONDS = 300
"""How far the brokers' clocks may be from those of intake and the workers."""
_PAGE = 2000


class Selection(Struct, frozen=True, kw_only=True):
    """Those that meet every condition. Times are when a voicemail was accepted, so none is split by an edge."""

    since: float = 0
    until: float | None = None
    mailboxes: frozenset[str] = frozenset()
    """Names of mailboxes, or their subscribers' numbers."""
    ids: frozenset[str] = frozenset()

    def holds(self, voicemail: Voicemail) -> bool:
        """Never one from a playback or the console, which also travel the live topics."""
        return (
            voicemail.run == LIVE_RUN
            and self.covers(voicemail.accepted_at)
            and (not self.ids or voicemail.id in self.ids)
            and (not self.mailboxes or voicemail.mailbox in self.mailboxes or voicemail.recipient in self._numbers)
        )

    def covers(self, moment: float) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        """The same for the ledger's `voicemails`."""
        column = voicemails.c
        conditions = [column.accepted_at >= self.since]
        if self.until is not None:
            conditions.append(column.accepted_at < self.until)
        if self.ids:
            conditions.append(column.id.in_(self.ids))
        if self.mailboxes:
            conditions.append(column.mailbox.in_(self.mailboxes) | column.recipient.in_(self._numbers))
        return conditions

    @property
    def _numbers(self) -> set[str]:
        return {plus + name.removeprefix("+") for name in self.mailboxes for plus in ("", "+")}


class Span(Struct, frozen=True):
    """Where a selection lies on the topics: its records were written between these times."""

    since: float
    until: float
    total: int
    """Its entries in the ledger."""


def span_of(connection: sa.Connection, selection: Selection) -> Span:
    """After an outage, a voicemail is written long after it was accepted. The ledger tells how long."""
    column, chosen, now = voicemails.c, selection.conditions(), time.time()
    facts = sa.func.count(), sa.func.count(column.due_at), sa.func.min(column.accepted_at)
    total, unfinished, first, last_text = connection.execute(
        sa.select(*facts, sa.func.max(column.transcribed_at)).where(*chosen)
    ).one()
    failed = sa.select(sa.func.max(events.c.at)).join_from(voicemails, events)
    last_failure = connection.execute(failed.where(*chosen, column.transcribed_at.is_(None))).scalar()
    # A voicemail from an outside producer has no entry until it reaches delivery, so only named ones are all known.
    since, until = (first, first) if total and total == len(selection.ids) else (selection.since, selection.until)
    until = now if unfinished or until is None else max(until, last_text or 0, last_failure or 0)
    return Span(since - CLOCK_SKEW_SECONDS, until + CLOCK_SKEW_SECONDS, total)


def entries_of(ledger: Database, selection: Selection) -> AsyncIterator[Any]:
    """The `id`, `accepted_at` and `transcribed_at` of each."""
    return _pages(ledger, sa.select(voicemails.c.id, voicemails.c.accepted_at, voicemails.c.transcribed_at), selection)


async def standings_of(ledger: Database, selection: Selection) -> AsyncIterator[Standing]:
    async for row in _pages(ledger, sa.select(voicemails), selection):
        yield standing_of(row)


async def _pages(ledger: Database, query: sa.Select[Any], selection: Selection) -> AsyncIterator[Any]:
    """The rows, read a page at a time."""
    order = voicemails.c.accepted_at, voicemails.c.id
    page = first = query.where(*selection.conditions()).order_by(*order).limit(_PAGE)
    while rows := await ledger.read(lambda connection, page: connection.execute(page).all(), page):
        for row in rows:
            yield row
        page = first.where(sa.tuple_(*order) > (rows[-1].accepted_at, rows[-1].id))
