"""Decides who may use a listener, and turns errors into JSON, or for a browser into a page.

With tokens, every request must show one. Without them the listener is on loopback, where there are two dangers. One is
a web page in the operator's browser: its requests carry a foreign `Origin`, or after DNS rebinding a foreign `Host`.
The other is the host's other users: whatever lists or searches voicemails needs the console's token.
"""

import hmac
from base64 import b64decode
from collections.abc import Collection
from html import escape

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Counter

from schemas.addresses import is_loopback
from schemas.errors import BadInputError, GistlineError

RETRY_SOON = {"Retry-After": "2"}
_PROBES = ("/healthz", "/readyz")
# All else needs the console's token, so a new route is private until it is listed here.
_OPEN_ON_LOOPBACK = {
    "/",
    "/console/static",
    "/metrics",
    "/openapi.json",
    "/topics",
    "/v1/calls",
    "/v1/voicemails",
    "/v1/voicemails/{id}",
}
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_RESPONSES = Counter("gistline_http_responses", "Answers to HTTP requests.", ["route", "status"])
for _status in ("202", "429", "500", "503"):  # From zero, so that a rate sees the first.
    _RESPONSES.labels("/v1/voicemails", _status)


def protect(app: web.Application, tokens: Collection[str], console_token: str = "") -> None:
    """Guard every route of `app`, but for the probes, which tell nothing private."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path not in _PROBES:
                _admit(request, tokens, console_token)
            return await handler(request)
        except web.HTTPError as error:
            headers = {name: value for name, value in error.headers.items() if name != "Content-Type"}
            if "text/html" in request.headers.get("Accept", ""):
                return _error_page(error, headers)
            return web.json_response({"error": error.text}, status=error.status, headers=headers)
        except BadInputError as error:
            return web.json_response({"error": str(error)}, status=422)
        except GistlineError as error:
            return web.json_response({"error": str(error)}, status=503, headers=RETRY_SOON)

    app.middlewares.insert(0, guard)
    app.on_response_prepare.extend([_add_safe_headers, _count])


def _error_page(error: web.HTTPError, headers: dict[str, str]) -> web.Response:
    """For a person who opened the address in a browser."""
    refused = error.status == web.HTTPUnauthorized.status_code
    title, text = "The token is missing or wrong" if refused else error.reason, error.text or ""
    page = (
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Gistline</title>'
        f"<main><h1>{escape(title)}</h1><p>{escape(text[:1].upper() + text[1:])}.</p>"
        '<p><a href="">Try again</a></p></main>'
    )
    return web.Response(text=page, content_type="text/html", status=error.status, headers=headers)


def _admit(request: web.Request, tokens: Collection[str], console_token: str) -> None:
    if _from_another_site(request):
        raise web.HTTPForbidden(text="requests from other web pages are refused")
    if tokens:
        if not _shows_one_of(request, tokens):
            challenge = {"WWW-Authenticate": 'Basic realm="Gistline", charset="UTF-8"'}
            raise web.HTTPUnauthorized(
                text="give one of intake.tokens, as a bearer token or as the password with any user name",
                headers=challenge,
            )
    elif not is_loopback(_without_port(request.host)):
        raise web.HTTPForbidden(text="until intake.tokens is set, only localhost is served")
    elif (
        (route := _route_of(request)) and route not in _OPEN_ON_LOOPBACK and not _shows_one_of(request, [console_token])
    ):
        challenge = {"WWW-Authenticate": 'Bearer realm="Gistline"'}
        raise web.HTTPUnauthorized(text="sign in with the link that `gistline console` prints", headers=challenge)


def _route_of(request: web.Request) -> str:
    """The pattern that the path matched, if any. Unlike the path, it holds nothing that a client wrote."""
    resource = request.match_info.route.resource
    return resource.canonical if resource else ""


def _shows_one_of(request: web.Request, tokens: Collection[str]) -> bool:
    shown = _token_of(request)
    return bool(shown) and any(hmac.compare_digest(shown, token.encode()) for token in tokens)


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


async def _count(request: web.Request, response: web.StreamResponse) -> None:
    _RESPONSES.labels(_route_of(request) or "none", response.status).inc()
