"""The HTTP client of the gateway and the webhook. It tells a request that never left from one that may have."""

import asyncio
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import aiohttp

from streams.delivery.routes.base import explain

_MOST_BODY_BYTES = 65_536
_LONGEST_RETRY_SECONDS = 3600


class HttpAnswer(NamedTuple):
    status: int
    body: str
    retry_after: str = ""

    @property
    def seconds_to_wait(self) -> float:
        """`Retry-After` holds seconds or a date (RFC 9110, 10.2.3)."""
        seconds, asked = 0.0, self.retry_after
        with suppress(ValueError, OverflowError):
            seconds = int(asked) if asked.isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
        return min(max(seconds, 0), _LONGEST_RETRY_SECONDS)


class UnreachableError(Exception):
    """The request never left. The message says why, in a few words."""


class UnansweredError(Exception):
    """The request may have been read."""


def open_session(seconds: float, tls: ssl.SSLContext | None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # A kept connection that the other side has just closed would leave a message in doubt.
        connector=aiohttp.TCPConnector(force_close=True, limit=0, ssl=tls or True),
        timeout=aiohttp.ClientTimeout(total=seconds, connect=seconds / 2),
        middlewares=(_send_once,),
    )


async def fetch(
    session: aiohttp.ClientSession, method: str, url: str, headers: dict[str, str], body: bytes | None
) -> HttpAnswer:
    """Follows no redirect. aiohttp's own error messages are never passed on, as they quote the URL."""
    try:
        async with session.request(method, url, headers=headers, data=body, allow_redirects=False) as response:
            return HttpAnswer(response.status, await _start_of_body(response), response.headers.get("Retry-After", ""))
    except aiohttp.ClientConnectorCertificateError as error:
        raise UnreachableError(explain(error.certificate_error)) from None
    except aiohttp.ClientConnectorError as error:
        raise UnreachableError(explain(error.os_error)) from None
    except aiohttp.ConnectionTimeoutError:
        raise UnreachableError("it did not answer") from None
    except (aiohttp.ClientError, TimeoutError):
        raise UnansweredError from None
    except ValueError:
        raise UnreachableError("its URL and headers do not make a valid request") from None


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp silently repeats a GET whose connection breaks, which would be a second SMS that nobody counted."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise UnansweredError from None


async def _start_of_body(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_MOST_BODY_BYTES)
    except asyncio.IncompleteReadError as short:
        body = short.partial
    except (aiohttp.ClientError, TimeoutError):  # The status has come, and says enough.
        body = b""
    return body.decode(errors="replace")
