"""Says on standard error what a benchmark is doing, and ends it if a service dies or its count stands still.

Put `@watched()` on its `main`. Whatever that is waiting for, it is interrupted, and its `with` blocks stop the servers.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from devtools import services

LINE_SECONDS = 10
STALL_SECONDS = 600
_CHECK_SECONDS = 0.25


class Halted(SystemExit):
    """As a `SystemExit`, it passes through an event loop, and its message is printed."""


@dataclass
class _Step:
    doing: str
    count: str = ""
    began: float = field(default_factory=time.monotonic)
    counted_at: float | None = None
    """When the count last moved. None if there is none, or it is complete."""
    abandoned: bool = False


_steps = [_Step("Starting")]


def step(doing: str) -> None:
    _steps[0] = _Step(doing)
    print(doing, file=sys.stderr, flush=True)


def reached(done: int, total: int) -> bool:
    """Note how far the step has got, and say whether that is the end."""
    current, count = _steps[0], f"{done:,} of {total:,}, "
    if current.abandoned:  # So that a thread which polls does not hold up the main thread's exit.
        raise Halted(f"{current.doing} was abandoned.")
    if count != current.count:
        current.count, current.counted_at = count, time.monotonic() if done < total else None
    return done >= total


def wait_for(count: Callable[[], int], total: int) -> None:
    while not reached(count(), total):
        time.sleep(_CHECK_SECONDS)


@contextmanager
def watched() -> Iterator[None]:
    """For the main thread."""
    finished, causes = threading.Event(), []

    def halt(*_: object) -> None:
        if not finished.is_set():
            _steps[0].abandoned = True
            raise Halted(causes.pop())

    def interrupt(*_: object) -> None:
        finished.set()  # Ctrl-C reaches the services too, and their deaths must not pass for one case's failure.
        _steps[0].abandoned = True
        raise KeyboardInterrupt

    def watch() -> None:
        said_at = time.monotonic()
        while not finished.wait(_CHECK_SECONDS):
            current, now = _steps[0], time.monotonic()
            if cause := services.first_death() or _stall(current, now):
                causes.append(cause)
                signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            elif now - max(said_at, current.began) >= LINE_SECONDS:
                said_at = now
                print(f"{current.doing}: {current.count}{now - current.began:.0f} s", file=sys.stderr, flush=True)

    handlers = {signal.SIGUSR1: halt, signal.SIGINT: interrupt, signal.SIGTERM: interrupt}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        _steps[0] = _Step("Starting")
        for number, handler in before.items():
            signal.signal(number, handler)


def _stall(current: _Step, now: float) -> str | None:
    if current.counted_at is None or now - current.counted_at < STALL_SECONDS:
        return None
    current.counted_at = None
    return f"{current.doing}: stuck at {current.count}for {STALL_SECONDS} s."
