"""The HTTP request that an SMS gateway wants, made from the operator's template or a provider's.

Each value is escaped for the place that it goes to, in one pass, so a caller's words can never add a field.
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from schemas.errors import SettingsError

NAMES = ("to", "to_digits", "from", "text", "coding", "id")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]*)", re.ASCII)
_VALUE = re.compile(r'(?<![{\w])\w{4,}+(?!=[^= ]|"\s*:)')  # A word that is neither a placeholder nor a field's name.
_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"
_for_url = partial(quote, safe="")


class TemplateText(NamedTuple):
    """As in `delivery.gateway_url`, `gateway_body` and `gateway_headers`."""

    url: str
    body: str = ""
    headers: str = ""


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def fields(self) -> dict[str, str]:
        """Those of its query and its body, as text."""
        return {name: str(value) for name, value in (self._query() | self._content()).items()}

    def with_fields(self, changes: Mapping[str, str | bytes]) -> "Request":
        """Each is set where the request has it. A new one goes in the body, if there is one."""
        query, content = self._query(), self._content()
        for name, value in changes.items():
            (query if name in query or self.body is None else content)[name] = value
        body = json.dumps(content) if self._is_json else urlencode(content, quote_via=quote)
        url = urlsplit(self.url)._replace(query=urlencode(query, quote_via=quote)).geturl()
        return self._replace(url=url, body=self.body and body.encode())

    def get(self, path: str, query: Mapping[str, str] | None = None) -> "Request":
        """Another request to the same host, with the same credentials."""
        url = urlsplit(self.url)._replace(path=path, query=urlencode(query or {})).geturl()
        return Request("GET", url, {name: self.headers[name] for name in self.headers.keys() & {"Authorization"}}, None)

    @property
    def _is_json(self) -> bool:
        return (self.body or b"").startswith((b"{", b"["))

    def _query(self) -> dict[str, str | bytes]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    def _content(self) -> dict[str, str | bytes]:
        body = (self.body or b"").decode()
        return dict(json.loads(body) if self._is_json else parse_qsl(body, keep_blank_values=True))


class Template:
    """Raises SettingsError for a wrong template, without quoting it: it holds credentials."""

    def __init__(self, text: TemplateText) -> None:
        self._url, self._body = text.url.strip(), text.body.strip()
        self._headers = _read_headers(text.headers)
        self._is_json = self._body.startswith(("{", "["))
        self.host, self.uses_tls = host_of(self._url), self._url.lower().startswith("https:")
        fixed = unquote(f"{self._url} {self._body} {' '.join(self._headers.values())}")
        self.secrets = words_of(fixed)
        """The words of the template that may be credentials."""
        used = set(_PLACEHOLDER.findall(f"{self._url} {self._body}"))
        if unknown := sorted(used.difference(NAMES)):
            known = ", ".join(f"{{{name}}}" for name in NAMES)
            raise SettingsError(f"The gateway's template holds {{{unknown[0]}}}. It may hold {known}.")
        if "text" not in used or used.isdisjoint({"to", "to_digits"}):
            raise SettingsError("delivery.gateway_url and gateway_body must hold {text} and {to} between them.")
        if self._body:
            self._check_body()
            self._headers.setdefault("Content-Type", _JSON if self._is_json else _FORM)

    def fill(self, values: Mapping[str, str]) -> Request:
        """`values` has each of `NAMES`."""
        url = _fill(self._url, values, _for_url)
        headers = {name: value.replace("{id}", values["id"]) for name, value in self._headers.items()}
        if not self._body:
            return Request("GET", url, headers, None)
        body = _fill(self._body, values, _for_json if self._is_json else _for_url)
        return Request("POST", url, headers, body.encode())

    def _check_body(self) -> None:
        try:
            if self._is_json:
                # Only the values that are always digits may stand outside quotes.
                sample = dict.fromkeys(NAMES, "x") | {"to_digits": "1", "coding": "0"}
                json.loads(_fill(self._body, sample, _for_json))
            elif not re.match(r"[^\s<=]+=", self._body):
                raise ValueError
        except ValueError:
            raise SettingsError(
                'delivery.gateway_body must be JSON, as in {"to": "{to}", "text": "{text}"},'
                " or a form, as in to={to}&text={text}."
            ) from None


def words_of(text: str) -> frozenset[str]:
    """Those that may be credentials."""
    return frozenset(_VALUE.findall(text))


def _fill(template: str, values: Mapping[str, str], escape: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(lambda match: escape(values[match[1]]), template)


def _for_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def host_of(url: str, setting: str = "gateway_url") -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and "{" not in parts.netloc and "#" not in url:
            parts.hostname.encode("idna")
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        pass
    raise SettingsError(f"delivery.{setting} must be an http:// or https:// URL with a fixed host. Write # as %23.")


def _read_headers(text: str) -> dict[str, str]:
    headers = {}
    for line in filter(None, map(str.strip, text.splitlines())):
        if not (match := _HEADER.fullmatch(line)) or set(_PLACEHOLDER.findall(line)) - {"id"}:
            raise SettingsError("Each line of delivery.gateway_headers must be `Name: value`, and may hold only {id}.")
        headers[match[1].title()] = match[2]
    return headers
