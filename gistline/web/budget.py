"""Bounds the memory that uploads hold. Each is charged for the bytes that have arrived, not for those it declares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aiohttp import web

from gistline.web.guard import RETRY_SOON

MOST_BYTES = 200_000_000
KEPT_FOR_SMALL_BYTES = 50_000_000
"""The part of the budget that large uploads cannot have, so that they never shut out ordinary voicemail."""
SMALL_BYTES = 5_000_000  # Five minutes of telephone audio.

Charge = Callable[[int], None]
"""Charges an upload for more bytes, or raises the error that refuses it."""


class UploadBudget:
    def __init__(self) -> None:
        self._held = 0

    @contextmanager
    def account(self) -> Iterator[Charge]:
        """One upload's share, which is given back when the body ends."""
        own = 0

        def charge(size: int) -> None:
            nonlocal own
            limit = MOST_BYTES if own + size <= SMALL_BYTES else MOST_BYTES - KEPT_FOR_SMALL_BYTES
            if self._held + size > limit:
                raise too_much_waiting()
            own += size
            self._held += size

        try:
            yield charge
        finally:
            self._held -= own


def too_much_waiting() -> web.HTTPError:
    return web.HTTPTooManyRequests(text="too much is waiting: try again soon", headers=RETRY_SOON)
