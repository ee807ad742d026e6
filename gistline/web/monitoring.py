"""The HTTP side of monitoring. The listener's guard decides who may ask."""

import asyncio
import errno
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from weakref import WeakSet

import msgspec
from aiohttp import web

from gistline.monitoring.embedded import EmbeddedWatcher
from gistline.monitoring.exporter import Exporter
from gistline.monitoring.monitor import Monitor
from gistline.monitoring.problems import judge
from gistline.monitoring.reports import Reporter
from gistline.monitoring.status import Watcher
from gistline.monitoring.tail import tail
from gistline.service import Service
from gistline.web.listener import listen
from schemas.errors import SettingsError
from streams.runtime.embedded import Embedded
from streams.runtime.topics import TOPICS

log = logging.getLogger(__name__)

MOST_WORKERS_ON_A_HOST = 256
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def open_monitor(app: web.Application, service: Service, reporter: Reporter) -> Monitor:
    """It is closed with the application."""
    watcher: Watcher
    app.on_cleanup.append(lambda _: monitor.aclose())
    if isinstance(service.flow, Embedded):
        watcher = EmbeddedWatcher(service.flow)
    else:
        from gistline.monitoring.kafka import KafkaWatcher  # aiokafka is slow to import.

        watcher = kafka = KafkaWatcher(service.settings.kafka)
        app.on_cleanup.append(lambda _: kafka.aclose())
    monitor = Monitor(service.settings, watcher, service.ledger, reporter)
    return monitor


def mount(app: web.Application, service: Service, monitor: Monitor) -> None:
    tails: WeakSet[asyncio.Task[None]] = WeakSet()

    async def end_tails(_: web.Application) -> None:
        """A watch never ends by itself, and the listener would wait for it."""
        for task in tails:
            task.cancel()

    async def topics(_: web.Request) -> web.Response:
        return json_response(judge(await monitor.readings()))

    async def records(request: web.Request) -> web.StreamResponse:
        if not (topic := TOPICS.get(request.match_info["topic"])):
            raise web.HTTPNotFound(text=f"the topics are {', '.join(TOPICS)}")
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        tails.add(request.task)
        with suppress(ConnectionError):
            async with aclosing(tail(monitor.watcher, service.ledger, topic, "watch" in request.query)) as lines:
                async for line in lines:
                    await response.prepare(request)  # Not before, so that a fault can still set the status.
                    await response.write(msgspec.json.encode(line) + b"\n")
        return response

    _add_metrics(app, Exporter(service, monitor))
    app.on_shutdown.append(end_tails)
    app.router.add_get("/topics", topics)
    app.router.add_get("/topics/{topic}", records)


@asynccontextmanager
async def worker_metrics(service: Service) -> AsyncIterator[None]:
    """Serve /metrics, and nothing else, on the first free port from `monitoring.port` up. Report to the ledger."""
    reporter = Reporter(service)
    async with reporter.publishing(), AsyncExitStack() as stack:
        if service.settings.monitoring.port:
            log.info("Metrics at %s/metrics", await _listen_on_a_free_port(service, reporter, stack))
        yield


async def _listen_on_a_free_port(service: Service, reporter: Reporter, stack: AsyncExitStack) -> str:
    host, first = service.settings.monitoring.host, service.settings.monitoring.port
    for port in range(first, min(first + MOST_WORKERS_ON_A_HOST, 65_536)):
        app = web.Application()
        _add_metrics(app, Exporter(service, open_monitor(app, service, reporter) if service.sender else None))
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        try:
            return await stack.enter_async_context(listen(app, address, service.settings.intake))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise SettingsError(f"Cannot serve metrics at {address}: {error.strerror}.") from None
    raise SettingsError(f"No port from {first} to {port} is free for metrics. Change monitoring.port.")


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def _add_metrics(app: web.Application, exporter: Exporter) -> None:
    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=await exporter.page(), headers={"Content-Type": _METRICS_TYPE})

    app.router.add_get("/metrics", metrics)
