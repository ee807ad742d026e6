"""The records on a topic, decoded for `gistline topics --tail`. They hold private text."""

from collections.abc import AsyncGenerator
from contextlib import nullcontext, suppress
from typing import Any

import msgspec

from gistline.monitoring.status import Seen, Watcher
from schemas.audio import RATE, Audio, Chunk, End, Features, Hypothesis
from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError
from schemas.notification import Notification
from schemas.sms import Pdus
from schemas.speech import Partial, Transcript
from schemas.summary import Summary
from streams.ledger.database import Database
from streams.ledger.erasure import was_erased
from streams.runtime.codec import decode
from streams.runtime.topics import Topic

Line = dict[str, Any]


async def tail(watcher: Watcher, ledger: Database | None, topic: Topic, watch: bool) -> AsyncGenerator[Line, None]:
    """The last few records; with `watch`, then each new one. Those of a subscriber whom `ledger` erased are left out.

    Only topics that no service has used yet have no ledger.
    """
    async with watcher.follow([topic]) if watch else nullcontext() as later:
        latest = await watcher.latest(topic)
        for seen in latest:
            if not await _erased(ledger, seen):
                yield line_of(seen)
        if later:
            async for seen in later:
                if seen not in latest and not await _erased(ledger, seen):
                    yield line_of(seen)


async def _erased(ledger: Database | None, seen: Seen) -> bool:
    voicemail = None
    with suppress(BadInputError):
        voicemail = decode(seen.topic, seen.value).voicemail
    return ledger is not None and await ledger.read(was_erased, seen.key, voicemail)


def line_of(seen: Seen) -> Line:
    """`record` has a size in place of any audio or array. What cannot be decoded has an `error` instead."""
    line = {"topic": seen.topic.name, "written_at": seen.written_at, "key": seen.key, "bytes": len(seen.value)}
    if seen.origin:
        line["origin"] = seen.origin
    try:
        record = decode(seen.topic, seen.value)
    except BadInputError as error:
        return line | {"error": str(error)}
    return line | {"brief": _brief(record), "record": _sized(msgspec.to_builtins(record, builtin_types=[bytes]))}


def _sized(value: object) -> object:
    if isinstance(value, dict):
        return {key: _sized(inner) for key, inner in value.items()}
    return f"{len(value)} bytes" if isinstance(value, bytes) else value


def _brief(record: object) -> str:
    match record:
        case Audio():
            return f"piece {record.index}, {len(record.data):,} bytes{', the last' if record.last else ''}"
        case Chunk() | Features():
            return f"window {record.index}, {record.window.start / RATE:.1f} to {record.window.end / RATE:.1f} s"
        case Hypothesis():
            return f"window {record.index}: {' '.join(word.text for word in record.words)}"
        case End():
            return f"end, after {record.duration:.1f} s"
        case Transcript() | Partial():
            return record.speech.text or f"({record.speech.status})"
        case Summary():
            facts = [record.gist.caller_name or "no name", *(phone.digits for phone in record.gist.phones)]
            return f"{', '.join(facts)}: {' '.join(term.text + term.mark for term in record.gist.terms)}"
        case Notification():
            labels = record.labels
            return f"{labels.priority} priority, {labels.category or 'no category'}{', spam' if labels.spam else ''}"
        case Pdus():
            return record.sms.text
        case DeadLetter():
            return f"{record.stage}: {record.cause}"
    raise TypeError(type(record).__name__)
