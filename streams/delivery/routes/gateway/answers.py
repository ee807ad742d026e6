"""Reads the answer of a gateway that Gistline does not know: whether it is an error, and whom the error is about.

Gateways echo the request. So the caller's words, phone numbers and credentials are taken out first: they must neither
decide the verdict nor reach the history.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote_plus

from streams.delivery.outbox.message import Verdict

_LONGEST_REMARK = 200
_XML_FIELD = re.compile(r"<([\w-]+)[^<>]*>([^<>]+)</\1>")
_FORM_FIELD = re.compile(r"(?:^|[&\n])([\w-]+)=([^&\n]*)")
_WORD = re.compile(r"\w+")
_PHONE_NUMBER = re.compile(r"(?<![\w-])\+?\(?[0-9](?:[ ().-]{0,2}[0-9]){6,}(?![\w-])")
_TELLING = re.compile(r"err|fault|code|status|result|success|reason|detail|descr|title|^(ok|message|msg|response)$")
_ID = re.compile(r"^(message|msg|sms)?_?(s?id|uuid)$")
_ERROR_NAME = re.compile(r"(^|\.)(err|errors?|error_?(code|text|message|msg|description))(\.|$)")
_ERROR_CODE = re.compile(r"^error[._]?code$")
_NO_ERROR = re.compile(
    r"0*|200|none|null|false|ok|no[ _]?errors?|(message |sms )?(success|accepted|sent|queued)[\w !.]*", re.IGNORECASE
)
_ERROR_WORD = re.compile(
    r"\W*(err(or)?(?![a-z]|\W*(code\W*)?0+\b)|fail(ed|ure)?\b|ko\b|nok\b|reject|denied|invalid|unauthori[sz]ed|forbidden)",
    re.IGNORECASE,
)
_NO_CREDIT = r"(no|not enough|insufficient|out of|low) (\w+ )?(credits?|balance|funds)|(balance|credit) (is )?too low"
_ACCOUNT = re.compile(
    r"credit|balance|funds|quota|payment|billing|account|authenti|authori[sz]|password|api ?key|token|credential"
    r"|sender|originator|\bfrom'? (phone )?number|source"
)
_ADDRESSEE = r"(recipient|destination|receiver|msisdn|mobile|phone|number|dst)s?"
_WRONG = r"(invalid|unknown|not (a )?valid|malformed|bad|blacklisted|blocked|unreachable|not a mobile)"
_MESSAGE = re.compile(rf"{_WRONG}\W+(\w+\W+)?{_ADDRESSEE}\b|{_ADDRESSEE}\b.{{0,30}}{_WRONG}|too ?long|landline")


class Reading(NamedTuple):
    is_error: bool
    codes: list[str]
    """Whatever may be the gateway's own code."""
    remark: str
    """The answer in short, fit for logs and the history."""

    @property
    def cause(self) -> Verdict | None:
        """`BARRED` if its words name the account, `REJECTED` if they name the message."""
        words = self.remark.lower().replace("_", " ")
        return Verdict.BARRED if _ACCOUNT.search(words) else Verdict.REJECTED if _MESSAGE.search(words) else None


def read_body(body: str, text: str, secrets: frozenset[str]) -> Reading:
    """`text` is the SMS that was sent, and `secrets` are words of the request that must not be kept."""
    fields = [(path, redact(value, text, secrets)) for path, value in _fields(body.strip()) if _is_kept(path)]
    remark = ", ".join(f"{_name(path)}: {value}" if path else value for path, value in fields if value)
    telling = [(path, value) for path, value in fields if not _ID.match(_name(path))]
    codes = [code for _, value in telling for code in (value, *re.findall(r"-?\b[0-9]{1,6}\b", value)[:1])]
    code_is_zero = any(_ERROR_CODE.search(path) and _NO_ERROR.fullmatch(value) for path, value in telling if value)
    return Reading(not code_is_zero and any(_is_error(*field) for field in telling), codes, remark[:_LONGEST_REMARK])


def redact(value: str, text: str, secrets: frozenset[str]) -> str:
    """One printable line, with * for each phone number, secret, and run of words from the text."""
    value = unquote_plus(value) if re.search("%[0-9A-Fa-f]{2}", value) else value
    value = _PHONE_NUMBER.sub("*", " ".join(unescape(value).split())[: 2 * _LONGEST_REMARK])
    spoken = _WORD.findall(_PHONE_NUMBER.sub("*", text).lower())
    pairs, words = set(pairwise(spoken)), [word.lower() for word in _WORD.findall(value)]
    echoed = {word for pair in pairwise(words) if pair in pairs for word in pair} if pairs else set(spoken)
    value = _WORD.sub(lambda word: "*" if word[0].lower() in echoed or word[0] in secrets else word[0], value)
    return re.sub(r"\*(\W*\*)+", "*", "".join(filter(str.isprintable, value)))


def _fields(body: str) -> list[tuple[str, str]]:
    """The values of JSON, XML or a form, each under its dotted path. Plain text is one value with no path."""
    with suppress(ValueError, RecursionError):
        return list(_flatten(json.loads(body), ""))
    if body.startswith("<") and not re.search("<html|<!doctype html", body[:200], re.IGNORECASE):
        return [(_spelling(name), value) for name, value in _XML_FIELD.findall(body)]
    if _FORM_FIELD.match(body):
        return [(_spelling(name), unquote_plus(value)) for name, value in _FORM_FIELD.findall(body)]
    return [("", re.sub("<[^<>]*>", " ", body))]


def _flatten(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(inner, f"{path}.{_spelling(name)}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _flatten(inner, path)
    elif value is not None:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _spelling(name: str) -> str:
    return re.sub("[^a-z_]", "", name.lower().replace("-", "_"))


def _name(path: str) -> str:
    return path.rpartition(".")[2]


def _is_kept(path: str) -> bool:
    return not path or bool(_ERROR_NAME.search(path) or _TELLING.search(_name(path)) or _ID.match(_name(path)))


def _is_error(path: str, value: str) -> bool:
    """Only what cannot mean success: an error is tried again, and if it was none, each try would be another SMS."""
    name = _name(path)
    if name in ("success", "ok"):
        return value.lower() in ("false", "0")
    if _ERROR_NAME.search(path):
        return not _NO_ERROR.fullmatch(value)
    return bool(_ERROR_WORD.match(value) or re.match(_NO_CREDIT, value.lower().replace("_", " ")))
