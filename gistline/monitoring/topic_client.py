"""Where `gistline topics` looks: at the broker, or with none, at the `gistline serve` that holds the channels."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from typing import TYPE_CHECKING, Protocol

import msgspec

from gistline.console_token import local_url, read_token
from gistline.monitoring.status import TopicStatus
from gistline.monitoring.tail import Line, tail
from gistline.settings import ledger_url, tokens_for
from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from streams.ledger.database import Database, is_missing
from streams.ledger.meta import read_meta
from streams.ledger.migrations import open_ledger
from streams.runtime.topics import Topic

if TYPE_CHECKING:
    import aiohttp

    from gistline.monitoring.kafka import KafkaWatcher

_PATIENCE_SECONDS = 10
_LONGEST_LINE = 8_000_000
_NOT_THEIR_LEDGER = (
    "Records are shown only with the ledger that owns these topics, which knows who was erased. "
    "Give the service's --config, or its ledger.url."
)


class Source(Protocol):
    async def statuses(self) -> list[TopicStatus]: ...

    def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]: ...


@asynccontextmanager
async def open_source(settings: Settings) -> AsyncIterator[Source]:
    if settings.kafka.brokers:
        from gistline.monitoring.kafka import KafkaWatcher

        async with aclosing(KafkaWatcher(settings.kafka)) as watcher:
            yield _Broker(watcher, settings)
    else:
        import aiohttp

        async with aiohttp.ClientSession(read_bufsize=_LONGEST_LINE) as session:
            yield _Served(session, settings)


class _Broker:
    def __init__(self, watcher: "KafkaWatcher", settings: Settings) -> None:
        self._watcher, self._settings = watcher, settings

    async def statuses(self) -> list[TopicStatus]:
        return await self._watcher.statuses()

    async def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]:
        async with self._ledger() as ledger, aclosing(tail(self._watcher, ledger, topic, watch)) as lines:
            async for line in lines:
                yield line

    @asynccontextmanager
    async def _ledger(self) -> AsyncIterator[Database | None]:
        """The ledger that owns the topics: no other knows who was erased."""
        url, owner = ledger_url(self._settings), await self._watcher.owner()
        if is_missing(url):
            if owner:
                raise SettingsError(_NOT_THEIR_LEDGER)
            yield None
            return
        with closing(await asyncio.to_thread(open_ledger, url)) as ledger:
            if owner and owner != await ledger.read(read_meta, "id"):
                raise SettingsError(_NOT_THEIR_LEDGER)
            yield ledger


class _Served:
    """Finds `serve` by the settings that `serve` itself reads."""

    def __init__(self, session: "aiohttp.ClientSession", settings: Settings) -> None:
        self._session, self._settings = session, settings

    async def statuses(self) -> list[TopicStatus]:
        async with self._get("/topics", _PATIENCE_SECONDS, private=False) as response:
            return msgspec.json.decode(await response.read(), type=list[TopicStatus])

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
