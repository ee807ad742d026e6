"""Loads messages, and writes back what has changed in them, in a few statements however many they are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa
from msgspec.structs import astuple

from schemas.channel import Channel
from schemas.state import State
from streams.delivery.outbox.message import Message, Part
from streams.delivery.outbox.standing import OVER_CAP, update_standing
from streams.delivery.policy import OPTED_OUT
from streams.ledger.database import count, note
from streams.ledger.outbox_tables import PartState, messages, parts
from streams.ledger.replies import set_opt_out, store_reply
from streams.ledger.results import release_audio

T = TypeVar("T")

_MESSAGE_FIELDS = [name for name in Message.__struct_fields__ if name in messages.c]
_PART_FIELDS = Part.__struct_fields__
_MESSAGE_CHANGES = ("state", "overtaken", "late_text", "encoding", "taken_at", "body")
_PART_CHANGES = [name for name in _PART_FIELDS if name not in ("id", "position", "priority", "text", "user_reference")]

_MESSAGE_COLUMNS = [
    sa.func.coalesce(messages.c.voicemail, "") if name == "voicemail" else messages.c[name] for name in _MESSAGE_FIELDS
]
_LOAD = (
    sa.select(*_MESSAGE_COLUMNS, *(parts.c[name] for name in _PART_FIELDS))
    .select_from(messages.join(parts))
    .where(messages.c.id.in_(sa.bindparam("ids", expanding=True)))
    .order_by(messages.c.id, parts.c.position)
)
_ADD_MESSAGES = sa.insert(messages).returning(messages.c.voicemail, messages.c.recipient, messages.c.id)
_UPDATE_MESSAGE = sa.update(messages).where(messages.c.id == sa.bindparam("row"))
_UPDATE_PART = sa.update(parts).where(parts.c.id == sa.bindparam("row"))


def slices(values: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    """Runs short enough for an IN list."""
    listed = list(values)
    return (listed[start : start + size] for start in range(0, len(listed), size))


class Batch:
    """The messages that one transaction works on. The caller ends with `finish`.

    It must hold `lock_outbox`, as erasure and expiry do, so that no message is deleted half way through.
    """

    def __init__(self, connection: sa.Connection, now: float) -> None:
        self.connection, self.now = connection, now
        self.counts: Counter[str] = Counter()
        self._messages: dict[int, Message] = {}
        self._stored_messages: dict[int, dict[str, Any]] = {}
        self._stored_parts: dict[int, tuple[Any, ...]] = {}
        self._moved: set[str] = set()
        """The voicemails whose state may have changed."""
        self._mailed: set[str] = set()
        """The voicemails with a mail that no longer needs their audio."""
        self._history: list[tuple[str, str, str]] = []

    def load(self, ids: Iterable[int]) -> list[Message]:
        """These messages, once each and in this order, less any that have been erased."""
        wanted = dict.fromkeys(ids)
        for some in slices(wanted.keys() - self._messages.keys()):
            for row in self.connection.execute(_LOAD, {"ids": some}).all():
                if (message := self._messages.get(row[0])) is None:
                    message = msgspec.convert(dict(zip(_MESSAGE_FIELDS, row, strict=False)), Message)
                    self._messages[message.id] = message
                    self._stored_messages[message.id] = _pick(message, _MESSAGE_CHANGES)
                part = msgspec.convert(dict(zip(_PART_FIELDS, row[len(_MESSAGE_FIELDS) :], strict=True)), Part)
                message.parts.append(part)
                self._stored_parts[part.id] = astuple(part)
        return [self._messages[id_] for id_ in wanted if id_ in self._messages]

    def add(self, new: list[Message]) -> None:
        """Store new messages, at most one for each voicemail and recipient."""
        if not new:
            return
        values = [_pick(message, _MESSAGE_FIELDS[1:]) | {"voicemail": message.voicemail or None} for message in new]
        ids = {(row.voicemail or "", row.recipient): row.id for row in self.connection.execute(_ADD_MESSAGES, values)}
        rows = []
        for message in new:
            message.id = ids[message.voicemail, message.recipient]
            rows += [_part_row(message, part) for part in message.parts]
            if message.is_aside:
                continue
            reason = OVER_CAP if message.state is State.WITHHELD else None
            self._note_state(message, reason or message.kind)
            self.counts[f"withheld_{OVER_CAP}"] += bool(reason)
        if rows:
            self.connection.execute(sa.insert(parts), rows)

    def replace_parts(self, message: Message) -> None:
        """Store the parts of a message that has been cut afresh."""
        self.connection.execute(sa.delete(parts).where(parts.c.message == message.id))
        for part in message.parts:
            row = _part_row(message, part)
            part.id = self.connection.execute(sa.insert(parts).returning(parts.c.id), row).scalar_one()
            self._stored_parts[part.id] = astuple(part)

    def save_parts(self) -> None:
        """Let later queries see the changes so far."""
        rows = []
        for message in self._messages.values():
            for part in message.parts:
                if (values := astuple(part)) != self._stored_parts[part.id]:
                    self._stored_parts[part.id] = values
                    rows.append(_pick(part, _PART_CHANGES) | {"row": part.id})
        self._update(_UPDATE_PART, rows)

    def finish(self) -> list[tuple[str, State]]:
        """Save everything, with the voicemails' states and histories. Returns those that have reached an outcome."""
        self.save_parts()
        rows = []
        for message in self._messages.values():
            if not message.is_aside:
                self._history += [
                    (message.voicemail, message.event_name(event), detail) for event, detail in message.events
                ]
            if message.unsubscribed and set_opt_out(self.connection, message.recipient, opted_out=True):
                store_reply(self.connection, message.recipient, "", "stop", "told_by_provider")
            if (outcome := message.outcome()) is not message.state:
                self._settle(message, outcome)
            if (values := _pick(message, _MESSAGE_CHANGES)) != self._stored_messages[message.id]:
                rows.append(values | {"row": message.id})
        self._update(_UPDATE_MESSAGE, rows)
        states = [one for ids in slices(sorted(self._moved)) for one in update_standing(self.connection, ids)]
        for ids in slices(self._mailed):
            release_audio(self.connection, ids)
        note(self.connection, self._history)
        count(self.connection, self.counts)
        return [(id_, state) for id_, state in states if state is not State.QUEUED]

    def _settle(self, message: Message, outcome: State) -> None:
        message.state, message.body = outcome, None
        if message.channel is Channel.EMAIL:
            self._mailed.add(message.voicemail)
        if message.is_aside:
            self._history += [(message.voicemail, message.kind, outcome)] if message.voicemail else []
        elif outcome is State.WITHHELD and message.overtaken:
            self._history.append((message.voicemail, message.event_name("overtaken"), message.kind))
        elif outcome is State.WITHHELD:
            self._note_state(message, OPTED_OUT)
            self.counts[f"withheld_{OPTED_OUT}"] += 1
        else:
            errors = (part.error for part in message.parts if part.state in (PartState.FAILED, PartState.EXPIRED))
            self._note_state(message, next(filter(None, errors), message.kind))

    def _note_state(self, message: Message, detail: str) -> None:
        self._history.append((message.voicemail, message.event_name(message.state), detail))
        if not message.overtaken and message.channel is not Channel.WEBHOOK:
            self._moved.add(message.voicemail)

    def _update(self, statement: sa.Update, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)


def _part_row(message: Message, part: Part) -> dict[str, Any]:
    return _pick(part, _PART_FIELDS[1:]) | {"message": message.id, "channel": message.channel}


def _pick(source: Message | Part, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}
