"""Where `gistline topics` looks: at the broker, or with none, at the `gistline serve` that holds the channels."""

import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Protocol

import msgspec

from gistline.monitoring.status import TopicStatus
from gistline.monitoring.tail import Line, tail
from gistline.settings import tokens_for
from schemas.addresses import host_and_port
from schemas.errors import GistlineError
from schemas.settings import Settings
from schemas.settings.intake import IntakeSettings
from streams.runtime.topics import Topic

if TYPE_CHECKING:
    import aiohttp

    from gistline.monitoring.kafka import KafkaWatcher

_PATIENCE_SECONDS = 10
_LONGEST_LINE = 8_000_000


class Source(Protocol):
    async def statuses(self) -> list[TopicStatus]: ...

    def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]: ...


@asynccontextmanager
async def open_source(settings: Settings) -> AsyncIterator[Source]:
    if settings.kafka.brokers:
        from gistline.monitoring.kafka import KafkaWatcher

        async with aclosing(KafkaWatcher(settings.kafka)) as watcher:
            yield _Broker(watcher)
    else:
        import aiohttp

        async with aiohttp.ClientSession(read_bufsize=_LONGEST_LINE) as session:
            yield _Served(session, settings.intake)


class _Broker:
    def __init__(self, watcher: "KafkaWatcher") -> None:
        self._watcher = watcher

    async def statuses(self) -> list[TopicStatus]:
        return await self._watcher.statuses()

    def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]:
        return tail(self._watcher, topic, watch)


class _Served:
    """Finds `serve` by the settings that `serve` itself reads."""

    def __init__(self, session: "aiohttp.ClientSession", settings: IntakeSettings) -> None:
        self._session, self._settings = session, settings

    async def statuses(self) -> list[TopicStatus]:
        async with self._get("/topics", _PATIENCE_SECONDS) as response:
            return msgspec.json.decode(await response.read(), type=list[TopicStatus])

    async def tail(self, topic: Topic, watch: bool) -> AsyncIterator[Line]:
        path, seconds = (f"/topics/{topic.name}?watch", None) if watch else (f"/topics/{topic.name}", _PATIENCE_SECONDS)
        async with self._get(path, seconds) as response:
            async for line in response.content:
                yield msgspec.json.decode(line)

    @asynccontextmanager
    async def _get(self, path: str, seconds: float | None) -> AsyncIterator["aiohttp.ClientResponse"]:
        import aiohttp

        settings = self._settings
        host, port = host_and_port(settings.http)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"{'https' if settings.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
        tokens = tokens_for(settings.http, settings)
        headers = {"Authorization": f"Bearer {tokens[0]}"} if tokens else {}
        tls, timeout = not settings.cert_file or _trusting(settings.cert_file), aiohttp.ClientTimeout(seconds)
        try:
            async with self._session.get(url + path, headers=headers, ssl=tls, timeout=timeout) as response:
                if response.status != 200:
                    hint = " Set intake.tokens as `gistline serve` has it." if response.status == 401 else ""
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
