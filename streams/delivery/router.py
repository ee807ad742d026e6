"""Chooses among a sender's routes, by what each has answered lately. Times are monotonic seconds."""

import logging
from functools import partial

from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from streams.delivery.health import Health
from streams.delivery.outbox.leasing import Offer
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.pace import Pace
from streams.delivery.routes.base import Route

log = logging.getLogger(__name__)

_PROBES_PER_SECOND = 20  # A route that refuses everything is still tried, but is not sent the whole backlog at once.
_SHORT_PAUSE_SECONDS = 5
_WINDOWS = {Channel.EMAIL: 3, Channel.WEBHOOK: 8}  # Each in flight is a connection, and mail servers allow few.


class Link:
    """A route, with its pace and its health."""

    def __init__(self, route: Route, settings: DeliverySettings) -> None:
        self.route, self._window = route, min(settings.window, _WINDOWS.get(route.channel, settings.window))
        self.pace, self.health = Pace(settings.parts_per_second if route.channel is Channel.SMS else 0), Health()
        self._probes = Pace(_PROBES_PER_SECOND)

    def problem(self, now: float) -> str | None:
        blame = self.health.blame(now)
        return self.route.problem or (blame and f"delivery.{self.route.name} takes no messages: {blame}.")

    def is_avoided(self, now: float) -> bool:
        return self.health.is_shunned(now) or self.pace.pause(now) > _SHORT_PAUSE_SECONDS

    def offer(self, now: float, in_flight: int) -> Offer:
        room = min(pace.allowance(now, self._window, in_flight) for pace in self._paces(now))
        failed_at = partial(self.health.failed_at, now)
        route, probing = self.route, bool(self.health.blame(now))
        return Offer(route.name, room, route.whole_messages, probing, failed_at, route.channel)

    def delay(self, now: float) -> float:
        return max(pace.delay(now) for pace in self._paces(now))

    def spend(self, parts: int, now: float) -> None:
        for pace in self._paces(now):
            pace.spend(parts, now)

    def hear(self, recipient: str, answer: Answer, now: float) -> None:
        if answer.link_lost:  # The route reports that itself, until it has a new connection.
            return
        was_blamed = self.health.blame(now)
        match answer.verdict:
            case verdict if verdict.is_taken:
                self.pace.taken()
                self.health.taken(recipient)
            case Verdict.THROTTLED:
                self.pace.throttled(now, answer.retry_after)
            case Verdict.DEFERRED | Verdict.BARRED | Verdict.UNANSWERED:
                self.health.refused(recipient, answer, now)
        if (blame := self.health.blame(now)) and not was_blamed:
            log.error("delivery.%s takes no messages: %s. They wait, or go by another route.", self.route.name, blame)
        elif was_blamed and not blame:
            log.info("delivery.%s works again.", self.route.name)

    def _paces(self, now: float) -> list[Pace]:
        return [self.pace, self._probes] if self.health.blame(now) else [self.pace]


def in_order(links: list[Link], now: float) -> list[Link]:
    """Those of one channel that are up, best first. None at all while the best is making its first connection."""
    usable = [link for link in links if link.route.up_since or not link.route.problem]
    usable.sort(key=lambda link: link.is_avoided(now))
    return [link for link in usable if link.route.up_since] if usable and usable[0].route.up_since else []
