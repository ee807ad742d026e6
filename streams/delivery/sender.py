"""Moves parts from the outbox to an SMSC or gateway. Any number of senders may share a ledger.

A sender leases only what it writes at once, so all that dies with it is its window. Whatever it hears is recorded in
its next transaction, and a receipt is acknowledged only after that.
"""

import asyncio
import contextlib
import functools
import logging
import time
from collections.abc import Callable

from schemas.settings.delivery import DeliverySettings
from schemas.state import State
from streams.delivery.outbox.exchange import Submission, TimedAnswer, Turn, exchange
from streams.delivery.outbox.message import LEASE_SECONDS, Answer, Verdict
from streams.delivery.pace import Pace
from streams.delivery.routes.base import Route, back_off
from streams.delivery.routes.table import make_routes
from streams.delivery.smpp.receipts import Receipt
from streams.delivery.smpp.status import Status
from streams.ledger.database import Database, LedgerUnavailableError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_RENEW_SECONDS = LEASE_SECONDS / 4
_LISTEN_SECONDS = 5  # After a bind, the time that an SMSC gets to hand over the receipts that it kept.
_SHUN_SECONDS = 30  # A route that is up, but silent or refusing everything, is used only if no other is up.
_MOST_RECEIPTS = 5000


class Sender:
    def __init__(
        self, database: Database, settings: DeliverySettings, on_settled: Callable[[str, State], None] | None = None
    ) -> None:
        """`on_settled` gets the id and new state of each voicemail that this sender brings to an outcome."""
        self._database, self._settings, self._on_settled = database, settings, on_settled
        self._routes = make_routes(settings, self.wake, self._hear_receipt)
        self._paces = {route: Pace(settings.parts_per_second) for route in self._routes}
        self._shunned_until = dict.fromkeys(self._routes, 0.0)
        self._in_flight: set[Submission] = set()
        self._answers: list[TimedAnswer] = []
        self._receipts: list[tuple[Receipt, Callable[[Status], None]]] = []
        self._renewed_at = 0.0
        self._woken = asyncio.Event()
        self._stop_by: float | None = None

    @property
    def problem(self) -> str | None:
        """Why no route works. None if one does, or has yet to be tried."""
        problems = [route.problem or "" for route in self._routes]
        return " ".join(problems) if all(problems) else None

    def wake(self) -> None:
        """Look at the outbox now. Call it on the event loop, once new entries are committed."""
        self._woken.set()

    def stop(self) -> None:
        """Lease no more. `run` returns when what is in flight has been answered and recorded."""
        self._stop_by = self._stop_by or time.monotonic() + self._settings.response_timeout_seconds + LEASE_SECONDS
        self.wake()

    async def run(self) -> None:
        links = [asyncio.create_task(route.run()) for route in self._routes]
        failures = 0
        try:
            while not self._drained():
                for link in links:
                    if link.done():
                        link.result()
                try:
                    await self._take_turn()
                    failures = 0
                except LedgerUnavailableError as error:
                    if not failures:
                        log.warning("%s; no SMS leaves until it is back", error)
                    failures += 1
                    await asyncio.sleep(back_off(failures, longest=1))
        finally:
            for link in links:
                link.cancel()
            await asyncio.wait(links)

    def _drained(self) -> bool:
        if self._stop_by is None:
            return False
        return not (self._in_flight or self._answers) or time.monotonic() > self._stop_by

    async def _take_turn(self) -> None:
        self._woken.clear()
        now = time.monotonic()
        route = self._choose_route(now) if self._stop_by is None else None
        turn = self._prepare(route, now)
        result = await self._database.run(exchange, turn, self._settings)

        if route:
            for submission in result.leased:
                self._in_flight.add(submission)
                route.submit(submission, functools.partial(self._hear, route, submission))
            self._paces[route].spend(sum(len(submission.parts) for submission in result.leased), now)
        if turn.renew or len(self._in_flight) <= len(result.leased):
            self._renewed_at = now
        for _, answer in self._receipts[: len(turn.receipts)]:
            answer(Status.OK)
        del self._answers[: len(turn.answers)], self._receipts[: len(turn.receipts)]
        if self._on_settled:
            for voicemail_id, state in result.settled:
                self._on_settled(voicemail_id, state)

        if not result.more and not self._drained():
            paced = self._paces[route].delay(now) if route else 0
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(now + min(paced or _POLL_SECONDS, _POLL_SECONDS) - time.monotonic()):
                    await self._woken.wait()

    def _prepare(self, route: Route | None, now: float) -> Turn:
        in_flight = sum(len(submission.parts) for submission in self._in_flight)
        listen = min(_LISTEN_SECONDS, self._settings.unknown_grace_seconds)
        return Turn(
            answers=list(self._answers),
            receipts=[receipt for receipt, _ in self._receipts],
            renew=list(self._in_flight) if now - self._renewed_at > _RENEW_SECONDS else [],
            room=self._paces[route].allowance(now, self._settings.window, in_flight) if route else 0,
            route=route.name if route else "",
            whole_messages=bool(route and route.whole_messages),
            listening=bool(route and route.up_since and now - route.up_since >= listen),
        )

    def _choose_route(self, now: float) -> Route | None:
        """The first that is up. One that is making its first connection is waited for."""
        usable = [route for route in self._routes if route.up_since or not route.problem]
        route = min(usable, key=lambda route: self._shunned_until[route] > now, default=None)
        return route if route and route.up_since else None

    def _hear(self, route: Route, submission: Submission, answer: Answer) -> None:
        self._in_flight.discard(submission)
        self._answers.append(TimedAnswer(submission, answer, time.time()))
        pace, now = self._paces[route], time.monotonic()
        match answer.verdict:
            case Verdict.ACCEPTED | Verdict.SENT:
                pace.taken()
            case Verdict.THROTTLED:
                pace.throttled(now)
            case Verdict.DEFERRED:
                pace.deferred(now)
            case Verdict.REJECTED:
                log.warning("The SMS for voicemail %s was refused: %s", submission.message.voicemail, answer.error)
        if answer.verdict is Verdict.UNANSWERED or pace.refuses_everything:
            self._shunned_until[route] = now + _SHUN_SECONDS
        self.wake()

    def _hear_receipt(self, receipt: Receipt, answer: Callable[[Status], None]) -> None:
        if len(self._receipts) >= _MOST_RECEIPTS:
            answer(Status.TEMPORARY_ERROR)
        else:
            self._receipts.append((receipt, answer))
            self.wake()
