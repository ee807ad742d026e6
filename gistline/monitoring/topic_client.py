"""Where `gistline topics` looks: at the broker, or with none, at the `gistline serve` that holds the channels."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager, closing
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import msgspec

from gistline.console_token import local_url, read_token
from gistline.monitoring.monitor import take_readings
from gistline.monitoring.problems import Overview, Problem, judge
from gistline.monitoring.reports import Report
from gistline.monitoring.tail import Line, tail
from gistline.settings import ledger_url, tokens_for
from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from streams.admission.ledger_probe import LedgerProbe
from streams.ledger.database import Database, LedgerUnavailableError, is_missing
from streams.ledger.meta import read_meta
from streams.ledger.migrations import open_ledger
from streams.runtime.topics import Topic

if TYPE_CHECKING:
    import aiohttp

    from gistline.monitoring.kafka import KafkaWatcher

_PATIENCE_SECONDS = 10
_LONGEST_LINE = 8_000_000
_NOT_THEIR_LEDGER = "The settings do not name the ledger that owns these topics. Give the service's --config."


class Source(Protocol):
    async def overview(self) -> Overview: ...

    def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]: ...


@asynccontextmanager
async def open_source(settings: Settings) -> AsyncIterator[Source]:
    if settings.kafka.brokers:
        from gistline.monitoring.kafka import KafkaWatcher

        async with aclosing(KafkaWatcher(settings.kafka)) as watcher, AsyncExitStack() as stack:
            yield _Broker(watcher, settings, stack)
    else:
        import aiohttp

        async with aiohttp.ClientSession(read_bufsize=_LONGEST_LINE) as session:
            yield _Served(session, settings)


class _Broker:
    """Reads the ledger too, if the settings name the one that owns the topics."""

    def __init__(self, watcher: "KafkaWatcher", settings: Settings, stack: AsyncExitStack) -> None:
        self._watcher, self._settings, self._stack = watcher, settings, stack
        self._ledger: Database | None = None

    async def overview(self) -> Overview:
        await self._watcher.statuses()  # With no broker there is no table to show, so its fault is raised.
        faults, own = [], []
        try:
            if ledger := await self._open_ledger():
                own = [Report(unwritable=await self._probe.problem())]
        except SettingsError as error:
            ledger, faults = None, [Problem("no_ledger", f"Only the broker was asked. {error}")]
        except LedgerUnavailableError as error:
            ledger, faults = None, [Problem("source_down", str(error), "ledger")]
        readings = await take_readings(self._settings, self._watcher, ledger)
        return judge(replace(readings, faults=readings.faults + faults, reports=readings.reports + own))

    async def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]:
        """No other ledger knows who was erased."""
        async with aclosing(tail(self._watcher, await self._open_ledger(), topic, watch)) as lines:
            async for line in lines:
                yield line

    async def _open_ledger(self) -> Database | None:
        """None if there is none yet, as no service has used the topics."""
        if self._ledger is None:
            url, owner = ledger_url(self._settings), await self._watcher.owner()
            if is_missing(url):
                if owner:
                    raise SettingsError(_NOT_THEIR_LEDGER)
                return None
            with ExitStack() as opened:
                ledger = opened.enter_context(closing(await asyncio.to_thread(open_ledger, url)))
                if owner and owner != await ledger.read(read_meta, "id"):
                    raise SettingsError(_NOT_THEIR_LEDGER)
                self._stack.push(opened.pop_all())
            self._ledger, self._probe = ledger, LedgerProbe(ledger)
        return self._ledger


class _Served:
    """Finds `serve` by the settings that `serve` itself reads."""

    def __init__(self, session: "aiohttp.ClientSession", settings: Settings) -> None:
        self._session, self._settings = session, settings

    async def overview(self) -> Overview:
        async with self._get("/topics", _PATIENCE_SECONDS, private=False) as response:
            return msgspec.json.decode(await response.read(), type=Overview)

    async def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]:
        path, seconds = (f"/topics/{topic.name}?watch", None) if watch else (f"/topics/{topic.name}", _PATIENCE_SECONDS)
        async with self._get(path, seconds, private=True) as response:
            async for line in response.content:
                yield msgspec.json.decode(line)

    @asynccontextmanager
    async def _get(self, path: str, seconds: float | None, *, private: bool) -> AsyncIterator["aiohttp.ClientResponse"]:
        import aiohttp

        settings, url = self._settings.intake, local_url(self._settings.intake)
        tokens = tokens_for(settings.http, settings) or ([read_token(self._settings)] if private else [])
        headers = {"Authorization": f"Bearer {tokens[0]}"} if tokens else {}
        tls, timeout = not settings.cert_file or _trusting(settings.cert_file), aiohttp.ClientTimeout(seconds)
        try:
            async with self._session.get(url + path, headers=headers, ssl=tls, timeout=timeout) as response:
                if response.status != 200:
                    hint = " Set intake.tokens and state_dir as it has them." if response.status == 401 else ""
                    raise GistlineError(f"{url} answered {response.status} {response.reason}.{hint}")
                yield response
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            raise GistlineError(
                f"No broker is named, and `gistline serve` does not answer at {url} ({type(error).__name__}). "
                "Give --brokers HOST:PORT, or set intake.http as `gistline serve` has it."
            ) from None


def _trusting(cert_file: str) -> ssl.SSLContext:
    """Trusts the server's own certificate, under whatever name we reach it."""
    context = ssl.create_default_context(cafile=cert_file)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
