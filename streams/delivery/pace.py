"""How many parts may leave now, by our own rate limit and by the other side's throttling.

    full window --throttled--> paused --the back-off ends--> one part in flight, and one more for each that is taken
                                 ^-------------- throttled again --------------'

No part leaves during a pause, and each pause in a row is longer, up to a limit. No I/O.
"""

from streams.delivery.routes.base import back_off

_BURST_SECONDS = 0.02  # At a high rate, parts leave a few at a time, so that they can share a transaction.


class Pace:
    """A token bucket. Times are monotonic seconds."""

    def __init__(self, parts_per_second: float) -> None:
        self._burst = max(1, int(parts_per_second * _BURST_SECONDS))
        # A burst is paid for out of the same second, so that no second holds more than the limit.
        self._interval = 1 / (parts_per_second - self._burst + 1) if parts_per_second else 0
        self._full_at = 0.0
        self._paused_until = 0.0
        self._pauses = 0
        self._stride: int | None = None
        """After throttling, the most parts in flight. It starts again from one, and grows with each that is taken."""

    def allowance(self, now: float, window: int, in_flight: int) -> int:
        room = min(window, self._stride or window) - in_flight
        if self.delay(now) > 0 or room <= 0:
            return 0
        if not self._interval:
            return room
        return min(room, max(1, int(self._burst - max(self._full_at - now, 0) / self._interval)))

    def delay(self, now: float) -> float:
        """Seconds until a part may leave."""
        return max(self._paused_until, self._full_at - (self._burst - 1) * self._interval, now) - now

    def spend(self, parts: int, now: float) -> None:
        self._full_at = max(self._full_at, now) + parts * self._interval

    def throttled(self, now: float, retry_after: float = 0) -> None:
        if now >= self._paused_until:  # A window of refusals is one signal.
            self._paused_until = now + back_off(self._pauses)
            self._pauses, self._stride = self._pauses + 1, 1
        self._paused_until = max(self._paused_until, now + retry_after)

    def pause(self, now: float) -> float:
        """Seconds for which throttling still stops the route."""
        return max(self._paused_until - now, 0)

    def taken(self) -> None:
        self._pauses = 0
        if self._stride:
            self._stride += 1
