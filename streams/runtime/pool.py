"""The threads that agents run on, shared between the lanes."""

import asyncio
import itertools
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from schemas.voicemail import Lane
from streams.runtime.topics import LANES

T = TypeVar("T")

# Whose turn it is when several lanes have work: 8 in 12 for live calls, 3 for short messages and 1 for bulk.
# A turn that its lane does not need goes to the most pressing lane that does.
_TURNS: tuple[Lane, ...] = (*("live", "live", "short") * 3, "live", "live", "bulk")


def _yield_to_others() -> None:
    """Lower the calling thread's priority."""
    if sys.platform == "linux":  # Elsewhere `nice` applies to the whole process.
        with suppress(OSError):
            os.nice(3)  # If it were much lower, another busy process would starve the pool.


class Pool:
    def __init__(self, threads: int, *, yielding: bool = False) -> None:
        """The threads of a `yielding` pool give way to all others, where the system ranks threads one by one."""
        self.threads = threads
        self._executor = ThreadPoolExecutor(threads, "agent", _yield_to_others if yielding else None)
        self._waiting: dict[Lane, deque[tuple[Future[Any], Callable[[], Any]]]] = {lane: deque() for lane in LANES}
        self._turns = itertools.cycle(_TURNS)
        self._lock = threading.Lock()
        self._started: dict[int, float] = {}

    async def run(self, lane: Lane, job: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self.submit(lane, job))

    def submit(self, lane: Lane, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._waiting[lane].append((future, job))
        self._executor.submit(self._run_next)
        return future

    def longest_job_seconds(self) -> float:
        now = time.monotonic()
        return now - min(self._started.copy().values(), default=now)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _run_next(self) -> None:
        """Runs once per job, but picks the job only when a thread is free."""
        with self._lock:
            lanes = (next(self._turns), *LANES)
            future, job = next(self._waiting[lane] for lane in lanes if self._waiting[lane]).popleft()
        if not future.set_running_or_notify_cancel():
            return
        self._started[threading.get_ident()] = time.monotonic()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        finally:
            del self._started[threading.get_ident()]
