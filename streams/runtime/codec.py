"""Records as bytes."""

import functools
import operator
import re
from typing import Any

import msgspec

from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError
from schemas.record import MAX_RECORD_BYTES, VERSION, Record
from streams.runtime.topics import Topic

_LATEST = 1e10  # The year 2286. A later time is in milliseconds: no clock could show it, and it would never expire.


class _Versioned(msgspec.Struct):
    version: int = VERSION


def encode(record: Record | DeadLetter) -> bytes:
    value = msgspec.msgpack.encode(record)
    if len(value) > MAX_RECORD_BYTES:
        raise BadInputError(f"a {type(record).__name__} record of {len(value)} bytes is over {MAX_RECORD_BYTES}")
    return value


def decode(topic: Topic, value: bytes) -> Any:
    """Return one of `topic.records`."""
    try:
        # The version comes first, as a later one may not fit today's types.
        version, latest = msgspec.msgpack.decode(value, type=_Versioned).version, _latest_version(topic)
        if not 1 <= version <= latest:
            raise BadInputError(f"the record has version {version}, and this Gistline reads up to {latest}")
        record = _decoder(topic).decode(value)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        unquoted = re.sub(r"""['"].*['"]""", "...", str(error))  # It may quote what a caller said.
        raise BadInputError(f"not a record of the {topic.name} topic: {unquoted}") from None
    voicemail = record.voicemail
    if voicemail and not (0 <= voicemail.called_at < _LATEST and 0 <= voicemail.accepted_at < _LATEST):
        raise BadInputError("called_at and accepted_at must be seconds since the epoch")
    return record


@functools.cache
def _decoder(topic: Topic) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(functools.reduce(operator.or_, topic.records))


@functools.cache
def _latest_version(topic: Topic) -> int:
    fields = (field for kind in topic.records for field in msgspec.structs.fields(kind))
    return max(int(field.default) for field in fields if field.name == "version")
