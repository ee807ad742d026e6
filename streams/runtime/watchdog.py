"""Ends a process that has stopped working, so that its supervisor starts another and its partitions move."""

import asyncio
import faulthandler
import threading
from collections.abc import Callable, Sequence


async def watchdog(limit: float, waits: Sequence[Callable[[], float]]) -> None:
    """Exit with status 1 and each thread's stack once the event loop, or any of `waits`, has hung for `limit` seconds.

    The timer runs in C, so it also fires when stuck native code holds the interpreter's lock. It outlives this task,
    until `call_off_watchdog`, as a process can hang while it stops.
    """
    while True:
        left = min(limit - max((wait() for wait in waits), default=0), threading.TIMEOUT_MAX / 2)
        faulthandler.dump_traceback_later(max(left, 0.001), exit=True, file=2)
        await asyncio.sleep(min(1, limit / 4))


def call_off_watchdog() -> None:
    faulthandler.cancel_dump_traceback_later()
