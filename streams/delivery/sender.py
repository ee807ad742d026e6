"""Moves parts from the outbox to their routes. Any number of senders may share a ledger.

A sender leases only what it writes at once, so all that dies with it is its window. Whatever it hears is recorded in
its next transaction, and a receipt or a reply is acknowledged only after that.
"""

import asyncio
import contextlib
import functools
import logging
import time
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from schemas.channel import Channel, channel_of
from schemas.numbers import recipient_number
from schemas.profile import Profile
from schemas.settings.delivery import DeliverySettings
from schemas.state import State
from streams.delivery.outbox.exchange import Result, TimedAnswer, Turn, exchange
from streams.delivery.outbox.keywords import take_replies
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import LEASE_SECONDS, Answer, Verdict
from streams.delivery.router import Link, in_order
from streams.delivery.routes.base import back_off
from streams.delivery.routes.table import make_routes
from streams.delivery.smpp.receipts import Receipt
from streams.delivery.smpp.replies import Reply
from streams.delivery.smpp.status import Status
from streams.ledger.database import Database, LedgerUnavailableError

T = TypeVar("T")
log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_RENEW_SECONDS = LEASE_SECONDS / 4
_LISTEN_SECONDS = 5  # After a bind, the time that an SMSC gets to hand over the receipts that it kept.
_MOST_RECEIPTS = 5000
_REPLIES_A_TURN = 50


class Sender:
    def __init__(
        self,
        database: Database,
        settings: DeliverySettings,
        on_settled: Callable[[str, State], None] | None = None,
        region: str = Profile().region,
        reply_ledger: Database | None = None,
    ) -> None:
        """`on_settled` gets the id and new state of each voicemail that this sender brings to an outcome.

        `region` is where a reply comes from if the SMSC gives its number in national form. `reply_ledger` takes the
        replies, if they are for another sender's ledger.
        """
        self._region, self._reply_ledger = region, reply_ledger or database
        self._database, self._settings, self._on_settled = database, settings, on_settled
        routes = make_routes(settings, self.wake, self._hear_receipt, database)
        self._links = {route.name: Link(route, settings) for route in routes}
        self._in_flight: set[Submission] = set()
        self._answers: list[TimedAnswer] = []
        self._receipts: list[tuple[Receipt, Callable[[Status], None]]] = []
        self._replies: list[tuple[Reply, Callable[[Status], None]]] = []
        self._renewed_at = 0.0
        self._woken = asyncio.Event()
        self._stop_by: float | None = None

    @property
    def problems(self) -> dict[str, str | None]:
        """By route: why it does not work. None if it does, or has yet to be tried."""
        return {name: link.problem(time.monotonic()) for name, link in self._links.items()}

    @property
    def problem(self) -> str | None:
        """Why no route for SMS works. None if one does, or has yet to be tried."""
        return self.problem_with(Channel.SMS)

    def problem_with(self, channel: Channel) -> str | None:
        problems = [link.problem(time.monotonic()) or "" for link in self._links_of(channel)]
        return " ".join(problems) if problems and all(problems) else None

    def refusal(self, recipient: str, seconds: float) -> str | None:
        """Why every route that is up has refused this recipient for so long, if they have."""
        links = self._links_of(channel := channel_of(recipient))
        found = [link.health.refusals.get(recipient) for link in links if link.route.up_since]
        errors = [refusal.error for refusal in found if refusal and time.monotonic() - refusal.first_at > seconds]
        what = "SMS" if channel is Channel.SMS else "mail"
        return f"The {what} is refused: {errors[0]}." if errors and len(errors) == len(found) else None

    def wake(self) -> None:
        """Look at the outbox now. Call it on the event loop, once new entries are committed."""
        self._woken.set()

    def stop(self) -> None:
        """Lease no more. `run` returns when what is in flight has been answered and recorded."""
        self._stop_by = self._stop_by or time.monotonic() + self._settings.response_timeout_seconds + LEASE_SECONDS
        self.wake()

    async def run(self) -> None:
        tasks = [asyncio.create_task(link.route.run()) for link in self._links.values()]
        failures = 0
        try:
            while not self._drained():
                for task in tasks:
                    if task.done():
                        task.result()
                try:
                    await self._take_turn()
                    failures = 0
                except LedgerUnavailableError as error:
                    if not failures:
                        log.warning("%s; no SMS leaves until it is back", error)
                    failures += 1
                    await asyncio.sleep(back_off(failures, longest=1))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _links_of(self, channel: Channel) -> list[Link]:
        return [link for link in self._links.values() if link.route.channel is channel]

    def _drained(self) -> bool:
        if self._stop_by is None:
            return False
        return not (self._in_flight or self._answers) or time.monotonic() > self._stop_by

    async def _take_turn(self) -> None:
        self._woken.clear()
        now = time.monotonic()
        channels = list(Channel) if self._stop_by is None else []
        links = [link for channel in channels for link in in_order(self._links_of(channel), now)]
        turn, replies = self._prepare(links, now), self._replies[:_REPLIES_A_TURN]
        result = await self._database.run(exchange, turn, self._settings)
        self._act_on(turn, result, now)
        if replies:  # After the turn, so that the ledger knows of the SMS that they reply to.
            await self._reply_ledger.run(take_replies, [reply for reply, _ in replies], self._settings)
            _acknowledge(self._replies, len(replies))
        elif not result.more and not self._drained():
            paced = min(filter(None, (link.delay(now) for link in links)), default=_POLL_SECONDS)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(now + min(paced, _POLL_SECONDS) - time.monotonic()):
                    await self._woken.wait()

    def _act_on(self, turn: Turn, result: Result, now: float) -> None:
        for submission in result.leased:
            self._in_flight.add(submission)
            link = self._links[submission.route]
            link.spend(len(submission.parts), now)
            link.route.submit(submission, functools.partial(self._hear, submission))
        for submission in result.polls:
            self._links[submission.route].route.poll(submission)
        if turn.renew or len(self._in_flight) <= len(result.leased):
            self._renewed_at = now
        _acknowledge(self._receipts, len(turn.receipts))
        del self._answers[: len(turn.answers)]
        if self._on_settled:
            for voicemail_id, state in result.settled:
                self._on_settled(voicemail_id, state)

    def _prepare(self, links: list[Link], now: float) -> Turn:
        in_flight = Counter(submission.message.channel for submission in self._in_flight for _ in submission.parts)
        listen = min(_LISTEN_SECONDS, self._settings.unknown_grace_seconds)
        up_since = next((link.route.up_since for link in links if link.route.channel is Channel.SMS), None)
        return Turn(
            answers=list(self._answers),
            receipts=[receipt for receipt, _ in self._receipts],
            renew=list(self._in_flight) if now - self._renewed_at > _RENEW_SECONDS else [],
            offers=[link.offer(now, in_flight[link.route.channel]) for link in links],
            polled=frozenset(name for name, link in self._links.items() if link.route.polls),
            listening=bool(up_since and now - up_since >= listen),
        )

    def _hear(self, submission: Submission, answer: Answer) -> None:
        self._in_flight.discard(submission)
        self._answers.append(TimedAnswer(submission, answer, time.time()))
        self._links[submission.route].hear(submission.message.recipient, answer, time.monotonic())
        if answer.verdict is Verdict.REJECTED:
            message = submission.message
            what = "SMS" if message.channel is Channel.SMS else message.channel
            log.warning("The %s for voicemail %s was refused: %s", what, message.voicemail, answer.error)
        self.wake()

    def _hear_receipt(self, heard: Receipt | Reply, answer: Callable[[Status], None]) -> None:
        if len(self._receipts) + len(self._replies) >= _MOST_RECEIPTS:
            answer(Status.TEMPORARY_ERROR)
        elif isinstance(heard, Receipt):
            self._receipts.append((heard, answer))
        else:
            self._replies.append((replace(heard, sender=recipient_number(heard.sender, self._region)), answer))
        self.wake()


def _acknowledge(heard: list[tuple[T, Callable[[Status], None]]], total: int) -> None:
    """Answer the first so many, which the ledger now has, and forget them."""
    for _, answer in heard[:total]:
        answer(Status.OK)
    del heard[:total]
