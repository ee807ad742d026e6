"""What `gistline serve` runs: the service, with every way in that the settings name."""

import asyncio
import logging
import os
import secrets
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from errno import EADDRINUSE

from gistline.console_token import read_or_make_token, sign_in_link
from gistline.monitoring.reports import Reporter
from gistline.service import open_service, stop_signal
from gistline.settings import tokens_for
from gistline.sources.audiosocket.calls import Calls
from gistline.sources.reception import Reception
from gistline.sources.subscribers import Subscribers
from gistline.sources.table import SOURCES
from gistline.web.app import build_app
from gistline.web.listener import listen
from schemas.addresses import host_and_port
from schemas.errors import GistlineError
from schemas.settings import Settings
from streams.runtime.topics import STAGES

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    started_at = time.time()
    _check(settings)
    await _try_to_bind("intake.http", settings.intake.http)
    if settings.intake.audiosocket:
        await _try_to_bind("intake.audiosocket", settings.intake.audiosocket)
    subscribers = Subscribers(settings)
    async with (
        open_service(settings, [] if settings.kafka.brokers else STAGES) as service,
        open_ways_in(Reception(service, subscribers), started_at) as url,
    ):
        stop = stop_signal()
        log.info("Serving %s", url)
        await stop.wait()


@asynccontextmanager
async def open_ways_in(reception: Reception, started_at: float) -> AsyncIterator[str]:
    """Take voicemail until the body ends. Yields the URL of the HTTP listener."""
    settings, calls = reception.service.settings.intake, Calls(reception)
    async with asyncio.TaskGroup() as tasks, AsyncExitStack() as stack:
        watchers = [watcher.run for source in SOURCES if (watcher := await source.open_watcher(reception, started_at))]
        if settings.directory:
            watchers += [reception.follow_directory, reception.apply_directory]
        if settings.contacts:
            watchers.append(reception.follow_contacts)
        token = "" if tokens_for(settings.http, settings) else _console_token(reception.service.settings)
        reporter = Reporter(reception.service, reception.problems.by_source)
        await stack.enter_async_context(reporter.publishing())
        app = build_app(reception, calls, reporter)
        url = await stack.enter_async_context(listen(app, settings.http, settings, token))
        if token:
            _say_how_to_sign_in(sign_in_link(settings, token))
        if settings.audiosocket:
            await stack.enter_async_context(calls.listen(*host_and_port(settings.audiosocket)))
        for watch in watchers:
            stack.callback(tasks.create_task(watch()).cancel)
        yield url


def _console_token(settings: Settings) -> str:
    """A service with its ledger elsewhere may have no folder to write in, and must still take voicemail."""
    try:
        return read_or_make_token(settings)
    except (OSError, GistlineError) as error:
        log.warning("The console's token cannot be kept. Mend state_dir, or set intake.tokens. %s", error)
        return secrets.token_hex(24)


def _say_how_to_sign_in(link: str) -> None:
    """Only a person at a terminal gets the link. A container's terminal, as with `docker run -t`, is also its log."""
    if sys.stderr.isatty() and sys.stdin.isatty() and os.getpid() != 1:
        print(f"The console: {link}", file=sys.stderr)
    else:
        log.info("For a link to the console, run `gistline console`")


def _check(settings: Settings) -> None:
    """Find what can be found wrong before the models are loaded."""
    intake = settings.intake
    for address in filter(None, (intake.http, intake.audiosocket)):
        tokens_for(address, intake)
    for source in SOURCES:
        source.check(settings)


async def _try_to_bind(setting: str, address: str) -> None:
    """A second `serve`, started by mistake, must stop before it takes up the first one's unfinished voicemails."""
    try:
        server = await asyncio.start_server(lambda *_: None, *host_and_port(address), start_serving=False)
    except OSError as error:
        advice = "Is `gistline serve` running already? If not, change" if error.errno == EADDRINUSE else "Change"
        raise GistlineError(f"Cannot listen on {address}: {error.strerror}. {advice} {setting}.") from None
    server.close()
