"""Decides who may use a listener, and turns errors into JSON.

With tokens, every request must show one. Without them the listener is on loopback, where the danger is a web page in
the operator's browser: its requests carry a foreign `Origin`, or after DNS rebinding a foreign `Host`.
"""

import hmac
from base64 import b64decode
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler

from schemas.addresses import is_loopback
from schemas.errors import BadInputError, GistlineError

RETRY_SOON = {"Retry-After": "2"}
_PROBES = ("/healthz", "/readyz")
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def protect(app: web.Application, tokens: Collection[str]) -> None:
    """Guard every route of `app`, but for the probes, which tell nothing private."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path not in _PROBES:
                _admit(request, tokens)
            return await handler(request)
        except web.HTTPError as error:
            headers = {name: value for name, value in error.headers.items() if name != "Content-Type"}
            return web.json_response({"error": error.text}, status=error.status, headers=headers)
        except BadInputError as error:
            return web.json_response({"error": str(error)}, status=422)
        except GistlineError as error:
            return web.json_response({"error": str(error)}, status=503, headers=RETRY_SOON)

    app.middlewares.insert(0, guard)
    app.on_response_prepare.append(_add_safe_headers)


def _admit(request: web.Request, tokens: Collection[str]) -> None:
    if _from_another_site(request):
        raise web.HTTPForbidden(text="requests from other web pages are refused")
    if tokens:
        shown = _token_of(request)
        if not any(hmac.compare_digest(shown, token.encode()) for token in tokens):
            challenge = {"WWW-Authenticate": 'Basic realm="Gistline", charset="UTF-8"'}
            raise web.HTTPUnauthorized(text="give a token, as a bearer token or as the password", headers=challenge)
    elif not is_loopback(_without_port(request.host)):
        raise web.HTTPForbidden(text="until intake.tokens is set, only localhost is served")


def _from_another_site(request: web.Request) -> bool:
    """Following a link here is fine: the page that holds the link cannot read what it opens."""
    headers = request.headers
    if site := headers.get("Sec-Fetch-Site"):
        link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return site not in ("same-origin", "none") and not link
    return "Origin" in headers and headers["Origin"].partition("://")[2].lower() != request.host.lower()


def _token_of(request: web.Request) -> bytes:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode(errors="replace")
    try:
        return b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).strip("[]")


async def _add_safe_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers["Server"] = "Gistline"
    for name, value in _SAFE_HEADERS.items():
        response.headers.setdefault(name, value)
