"""The fields that describe a voicemail in a request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from gistline.sources.arrival import Arrival
from gistline.tabular import cells
from schemas.errors import BadInputError

FIELDS = {
    "mailbox": "A mailbox in the directory, as `1001` or `1001@context`.",
    "to": "The mobile number to text. Only for a service with no directory.",
    "caller": 'The caller ID: a number, `"Name" <number>`, or `anonymous`.',
    "caller_name": "The caller's name, as the network gives it.",
    "urgent": "`true` if the caller marked the message urgent.",
    "called_at": "When it was left: seconds since the epoch, or ISO 8601 with a zone. Default: now.",
}
DRAFT = "`true` if the PBX's own voicemail records the call, and that recording will come by the spool or by mail."


def arrival_of(fields: Mapping[str, str], *, source: str, key: str, label: str = "") -> Arrival:
    if not fields.keys() <= FIELDS.keys():
        raise BadInputError(f"a field is not one of {', '.join(FIELDS)}")
    return Arrival(
        source=source,
        key=key,
        label=label,
        mailbox=with_plus(fields.get("mailbox", "")),
        caller=with_plus(fields.get("caller", "")),
        caller_name=fields.get("caller_name", ""),
        called_at=_moment(fields["called_at"]) if fields.get("called_at") else None,
        urgent=flag_in(fields, "urgent"),
    )


def flag_in(fields: Mapping[str, str], name: str) -> bool:
    try:
        return cells.flag(fields.get(name) or "no")
    except BadInputError as error:
        raise BadInputError(f"`{name}` {error}") from None


def with_plus(text: str) -> str:
    """A + that was not escaped in a query arrives as a space. Without it, a number would be another country's."""
    return re.sub(r"(^|<) (?=[1-9][0-9]{7,14}>?$)", r"\1+", text)


def _moment(text: str) -> float:
    if re.fullmatch(r"[0-9]{1,11}(\.[0-9]+)?", text):
        return float(text)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(re.sub(r"(:[0-9]{2}(?:\.[0-9]+)?) ([0-9:]{2,5})$", r"\1+\2", text[:50]))
        if moment.tzinfo:
            return moment.timestamp()
    raise BadInputError("`called_at` must be seconds since the epoch, or ISO 8601 with a zone")
