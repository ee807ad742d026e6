"""What the sender needs of a way out, be it an SMSC, an HTTP gateway, a mail server or a webhook.

    starting -> up <-> down               (`up_since` is set only while it is up)
        `---------------^

The sender submits only to a route that is up. It waits for one that is starting, and passes over one that is down.
"""

import asyncio
import logging
import os
import random
import ssl
import time
from collections.abc import Callable
from typing import Protocol

from schemas.channel import Channel
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict

log = logging.getLogger(__name__)

_FORGET_SECONDS = 120  # By then nothing waits on the last problem.

Report = Callable[[Answer], None]


class Route(Protocol):
    """A way out. Inherit `RouteStatus` for the attributes, and list the route in `table.ROUTES`."""

    name: str
    """The setting that names its destination. The ledger records it with each part."""
    channel: Channel
    whole_messages: bool
    """It takes a text of any length, and cuts the parts itself. Otherwise each submission is one part."""
    polls: bool
    """It gives no receipts by itself, and has `poll`."""
    up_since: float | None
    """On the monotonic clock. None while it can take nothing."""
    problem: str | None
    """Why it last went down, until it works again."""

    async def run(self) -> None:
        """Keep the route up, until cancelled. An exception ends the service, so retry what may pass."""

    def submit(self, submission: Submission, report: Report) -> None:
        """Start one attempt and return. Report it within the response timeout; after `UNANSWERED`, maybe again."""

    def poll(self, submission: Submission) -> None:
        """Start to ask for the outcome of parts that were `PENDING`. If there is one, pass it on as receipts."""


class RouteStatus:
    """Keeps a route's `up_since` and `problem`, logs their changes, and wakes the sender."""

    channel = Channel.SMS
    whole_messages = False
    polls = False

    def __init__(self, name: str, on_change: Callable[[], None]) -> None:
        self.name = name
        self.up_since: float | None = None
        self.problem: str | None = None
        self._on_change = on_change

    def poll(self, submission: Submission) -> None:
        raise NotImplementedError

    def _came_up(self) -> None:
        self.up_since = time.monotonic()
        self._on_change()

    def _works(self) -> None:
        if self.problem:
            log.info("delivery.%s works again.", self.name)
        self.problem = None

    def _went_down(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s", problem)
        self.up_since, self.problem = None, problem
        self._on_change()


class RequestRoute(RouteStatus):
    """A route that connects anew for each submission. When that fails it is down for a while, and then tries again."""

    _longest_pause = 5.0

    def __init__(self, name: str, on_change: Callable[[], None]) -> None:
        super().__init__(name, on_change)
        self._failed = asyncio.Event()
        self._failures = 0

    async def run(self) -> None:
        self._requests = asyncio.TaskGroup()
        async with self._requests:
            while True:
                self._failed.clear()
                self._came_up()
                await self._wait_for_failure()
                self._failures += 1
                await asyncio.sleep(back_off(self._failures, self._longest_pause))

    def submit(self, submission: Submission, report: Report) -> None:
        async def send() -> None:
            report(await self._send(submission))

        self._requests.create_task(send())

    async def _send(self, submission: Submission) -> Answer:
        raise NotImplementedError

    def _works(self) -> None:
        self._failures = 0
        super()._works()

    def _unreachable(self, problem: str) -> Answer:
        self._went_down(problem)
        self._failed.set()
        return Answer(Verdict.UNSENT)

    async def _wait_for_failure(self) -> None:
        while not self._failed.is_set():
            try:
                async with asyncio.timeout(_FORGET_SECONDS):
                    await self._failed.wait()
            except TimeoutError:
                self.problem = None


def back_off(failures: int, longest: float = 5) -> float:
    """Seconds to wait after so many failures in a row. They vary, so that senders do not all return at once."""
    return min(0.1 * 2.0 ** min(failures, 20), longest) * random.uniform(0.7, 1)


def explain(error: Exception) -> str:
    """A network error in a few words."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); see delivery.ca_file"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if isinstance(error, TimeoutError):
        return "it did not answer"
    if isinstance(error, OSError) and error.errno:
        return (os.strerror(error.errno) if error.errno > 0 else str(error.strerror)).lower()
    return str(error) or "it closed the connection"


def tls_context(settings: DeliverySettings) -> ssl.SSLContext:
    setting = "ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file or None)
        if settings.cert_file:
            setting = "cert_file"
            context.load_cert_chain(settings.cert_file, password="")
    except OSError as error:
        cause = "it is not what that setting needs, in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(f"Cannot read delivery.{setting}: {cause}.") from None
    return context
