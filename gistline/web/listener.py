"""Opens an HTTP listener, always behind the guard."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from gistline.settings import tokens_for
from gistline.web.guard import protect
from schemas.addresses import host_and_port
from schemas.errors import SettingsError
from schemas.settings.intake import IntakeSettings

_SHUTDOWN_SECONDS = 5


@asynccontextmanager
async def listen(
    app: web.Application, address: str, settings: IntakeSettings, console_token: str = ""
) -> AsyncIterator[str]:
    """Serve `app` at `host:port` until the body ends. Yields its URL."""
    protect(app, tokens_for(address, settings), console_token)
    tls = _tls(settings.cert_file) if settings.cert_file else None
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)  # A URL may hold a number.
    await runner.setup()
    try:
        await (site := web.TCPSite(runner, *host_and_port(address), ssl_context=tls)).start()
        yield site.name
    finally:
        await runner.cleanup()


def _tls(cert_file: str) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert_file)
    except OSError as error:
        raise SettingsError(f"intake.cert_file must hold a certificate and its key, in PEM: {error}.") from None
    return context
