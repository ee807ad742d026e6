"""How a message and its parts move from state to state. No I/O: `batch` loads and saves them.

    held -> ready -> submitting -> accepted -> delivered, failed or expired   (by receipt)
              ^        |   |          `-> sent                                (no receipt in time)
              |- deferred  |
              `------- unknown

Only the step from `unknown` to `ready` can text anyone twice, and it is counted as `outcome_unknown`.
"""

import math
import random
from enum import Enum, auto

from msgspec import Struct, field

from agents.shared import gsm
from schemas.channel import Channel
from schemas.settings.delivery import Alphabet, DeliverySettings
from schemas.sms import Encoding
from schemas.state import State
from streams.delivery.smpp.receipts import MessageState, Receipt, id_key
from streams.delivery.smpp.text import encoding_for
from streams.ledger.outbox_tables import ASIDES, PartState

HOUR = 3600
PRIORITIES = {"high": 0, "medium": 1, "low": 2}
LEASE_SECONDS = 6
"""A sender that has not renewed its lease for this long is taken for dead."""
_LONGEST_DEFERRAL = {Channel.SMS: 60, Channel.EMAIL: 240, Channel.WEBHOOK: 240}
_TRIES_IN_PLACE = 3  # Some routes throttle by recipient, and that recipient must not block the head of the queue.
_GRACE_GROWTH = 4  # So that a route that sends, but never says so, makes a few copies and not thousands.
_FIRST_POLL_SECONDS = 2
_POLL_GROWTH = 4  # Most outcomes are known in seconds, and two days' wait then takes ten questions.

WAITING = frozenset({PartState.HELD, PartState.READY, PartState.DEFERRED})
IN_DOUBT = frozenset({PartState.SUBMITTING, PartState.UNKNOWN})
UNCONFIRMED = frozenset({PartState.ACCEPTED, PartState.SENT})
_TAKEN = frozenset({PartState.ACCEPTED, PartState.SENT, PartState.DELIVERED})
_BY_RECEIPT = {
    MessageState.DELIVRD: PartState.DELIVERED,
    MessageState.EXPIRED: PartState.EXPIRED,
    MessageState.DELETED: PartState.FAILED,
    MessageState.UNDELIV: PartState.FAILED,
    MessageState.REJECTD: PartState.FAILED,
}
# Once every part has an outcome, the first of these that any part has is the message's.
_WORST_FIRST = {
    PartState.CANCELLED: State.WITHHELD,
    PartState.FAILED: State.FAILED,
    PartState.EXPIRED: State.EXPIRED,
    PartState.SENT: State.SENT,
    PartState.DELIVERED: State.DELIVERED,
}


class Verdict(Enum):
    """What came of one attempt."""

    ACCEPTED = auto()
    """Taken, and a receipt will follow."""
    PENDING = auto()
    """Taken, and the route can be asked for the outcome."""
    SENT = auto()
    """Taken, and no receipt will follow."""
    UNSENT = auto()
    """It never reached the other side."""
    THROTTLED = auto()
    """The route wants less traffic. The part keeps its place, at first."""
    DEFERRED = auto()
    """Refused, for a cause that may pass or is not known. The recipient waits, and other recipients do not."""
    BARRED = auto()
    """The same, but the cause is the account: its credit, its password or its sender."""
    REJECTED = auto()
    """Refused for a cause that is about this message, so it fails."""
    UNSUBSCRIBED = auto()
    """Refused because the recipient has told the provider to stop."""
    UNANSWERED = auto()

    @property
    def is_taken(self) -> bool:
        return self in (Verdict.ACCEPTED, Verdict.PENDING, Verdict.SENT)


class Answer(Struct, frozen=True):
    verdict: Verdict
    smsc_id: str = ""
    error: str = ""
    """Holds no text or number."""
    remark: str = ""
    """What a gateway said as it took the message, for the history. Holds no text or number either."""
    retry_after: float = 0
    """The seconds that the other side asked us to wait."""
    link_lost: bool = False
    """It went unanswered because the route's one connection ended."""


class Part(Struct, kw_only=True):
    """A row of `parts`."""

    id: int = 0
    position: int
    priority: int
    text: str
    user_reference: int = field(default_factory=lambda: random.randint(1, 0xFFFF))
    """How a receipt can name it when the response was lost. Random, as other ledgers may share the SMSC account."""
    state: PartState
    changed_at: float
    due_at: float | None
    attempts: int = 0
    doubts: int = 0
    route: str | None = None
    smsc_id: str | None = None
    receipt_key: str | None = None
    error: str | None = None

    def move(self, state: PartState, now: float, due_at: float | None = None) -> None:
        self.state, self.changed_at, self.due_at = state, now, due_at
        self.receipt_key = id_key(self.smsc_id) if self.smsc_id and state in UNCONFIRMED else None


class Message(Struct, kw_only=True):
    """A row of `messages`, with its parts in order. Telling it the same thing twice changes nothing."""

    id: int = 0
    voicemail: str
    """Empty for an answer to a reply that is about no voicemail."""
    reply: int | None = None
    kind: str
    channel: Channel = Channel.SMS
    recipient: str
    caller: str = ""
    state: State = State.QUEUED
    overtaken: bool = False
    not_before: float | None
    expires_at: float
    late_at: float = 0
    late_text: str | None = None
    encoding: Encoding = "gsm7"
    reference: int | None = None
    taken_at: float | None = None
    body: str | None = None
    """A mail's text or a webhook's JSON. Its one part holds the mail's subject, or the webhook's type."""
    parts: list[Part] = []
    events: list[tuple[str, str]] = []
    """What has happened since it was loaded, for the voicemail's history."""
    unsubscribed: bool = False
    """Since it was loaded, a provider has said that its recipient opted out."""

    @property
    def is_aside(self) -> bool:
        """It is not a voicemail's own SMS, so its outcome is not the voicemail's."""
        return self.kind in ASIDES

    def event_name(self, event: str) -> str:
        """As the history and the counters have it. The bare names count only SMS."""
        return event if self.channel is Channel.SMS else f"{self.channel}_{event}"

    def cut(self, text: str, priority: int, alphabet: Alphabet, now: float) -> None:
        """Make its parts."""
        self.encoding = encoding_for(text, alphabet)
        held = self.not_before is not None and self.not_before > now
        state, due_at = (PartState.HELD, self.not_before) if held else (PartState.READY, self.expires_at)
        pieces = gsm.split(text, self.encoding) if self.channel is Channel.SMS else [text]
        self.parts = [
            Part(position=position, priority=priority, text=piece, state=state, changed_at=now, due_at=due_at)
            for position, piece in enumerate(pieces, 1)
        ]

    def revise(self, alphabet: Alphabet, now: float) -> None:
        """Unless some part may have left: put in the time of the call if it is late, and suit the SMSC's alphabet."""
        if self.channel is not Channel.SMS:
            return
        text = written = "".join(part.text for part in self.parts)
        if self.late_text is not None and now > self.late_at:
            text, self.late_text = self.late_text, None
        untouched = all(part.state in WAITING and not part.doubts for part in self.parts)
        if untouched and (text, encoding_for(text, alphabet)) != (written, self.encoding):
            self.cut(text, self.parts[0].priority, alphabet, now)

    def lease(self, part: Part, route: str, now: float) -> None:
        part.attempts, part.route = part.attempts + 1, route
        part.move(PartState.SUBMITTING, now, now + LEASE_SECONDS)

    def take_answer(self, part: Part, attempt: int, answer: Answer, settings: DeliverySettings, now: float) -> None:
        """An acceptance counts whenever it comes. Any other answer counts only if it is to the latest attempt."""
        verdict = answer.verdict
        if verdict.is_taken:
            if part.state in WAITING or part.state in IN_DOUBT:
                longest = {Verdict.PENDING: _FIRST_POLL_SECONDS, Verdict.SENT: 0}.get(verdict, math.inf)
                wait = min(longest, settings.receipt_wait_seconds)
                self._accept(part, answer.smsc_id, wait, now, answer.remark)
            return
        if attempt != part.attempts or part.state not in IN_DOUBT:
            return
        if verdict is Verdict.UNSENT or (verdict is Verdict.THROTTLED and attempt < _TRIES_IN_PLACE):
            self._queue(part, now)
        elif verdict is Verdict.UNANSWERED:
            part.error = answer.error or part.error
            self._doubt(part, answer.error, settings, now)
        elif verdict is Verdict.REJECTED:
            part.error = answer.error
            part.move(PartState.FAILED, now)
        elif verdict is Verdict.UNSUBSCRIBED:
            self._unsubscribe(part, answer.error, now)
        else:
            self._defer(part, answer, now)

    def take_receipt(self, part: Part, receipt: Receipt, settings: DeliverySettings, now: float) -> None:
        """Any receipt shows that the SMSC took the part, but only some give its outcome."""
        if part.state in IN_DOUBT:
            self._accept(part, receipt.message_id, settings.receipt_wait_seconds, now)
        if receipt.unsubscribed:
            self._unsubscribe(part, f"receipt {receipt.state.name} {receipt.error}", now)
        elif outcome := _BY_RECEIPT.get(receipt.state):
            if outcome is not PartState.DELIVERED:
                part.error = f"receipt {receipt.state.name} {receipt.error}".strip()
            part.move(outcome, now)

    def time_out(self, part: Part, settings: DeliverySettings, now: float) -> None:
        """Act on a part whose timer has run out."""
        if part.state is PartState.SUBMITTING:
            self._doubt(part, "its sender was lost", settings, now)
        elif part.state in UNCONFIRMED:
            part.move(PartState.SENT, now)
        else:
            if part.state is PartState.UNKNOWN:
                part.doubts += 1
                self.events.append(("outcome_unknown", f"{self._name(part)}: neither a response nor a receipt came"))
            self._queue(part, now)

    def plan_poll(self, part: Part, settings: DeliverySettings, now: float) -> None:
        """In place of `time_out`, for a part whose route is being asked for its outcome: set the next time to ask."""
        taken_at = self.taken_at or part.changed_at
        due_at = taken_at + max(now - taken_at, _FIRST_POLL_SECONDS) * _POLL_GROWTH
        if part.state is PartState.ACCEPTED and now < (deadline := taken_at + settings.receipt_wait_seconds):
            part.due_at = min(due_at, deadline)
            return
        if part.state is PartState.ACCEPTED:
            part.move(PartState.SENT, now)
        part.due_at = due_at if due_at < self.expires_at else None

    def follow(self, earlier: "Message", now: float) -> None:
        """Take an earlier message's place: no more of it may leave, and what is leaving now gets a head start."""
        earlier.overtaken = True
        for part in earlier.parts:
            if part.state in WAITING:
                part.move(PartState.CANCELLED, now)
            elif part.state is PartState.SUBMITTING:
                self.not_before = max(self.not_before or now, part.due_at or now)

    def recall(self, now: float) -> bool:
        """Cancel it, unless some part has left or is leaving: a handset cannot show half a message."""
        if untouched := all(part.state in WAITING for part in self.parts):
            for part in self.parts:
                part.move(PartState.CANCELLED, now)
        return untouched

    def outcome(self) -> State:
        states = {part.state for part in self.parts}
        if not states <= _WORST_FIRST.keys():
            return State.QUEUED
        return next(state for worst, state in _WORST_FIRST.items() if worst in states)

    def _queue(self, part: Part, now: float) -> None:
        if self.overtaken:
            part.move(PartState.CANCELLED, now)
        elif now >= self.expires_at:
            part.move(PartState.EXPIRED, now)
        else:
            part.move(PartState.READY, now, self.expires_at)

    def _unsubscribe(self, part: Part, error: str, now: float) -> None:
        part.error, self.unsubscribed = error, True
        for cancelled in (part, *(other for other in self.parts if other.state in WAITING)):
            cancelled.move(PartState.CANCELLED, now)

    def _defer(self, part: Part, answer: Answer, now: float) -> None:
        if part.error is None:  # Only the first of what may be thousands of tries.
            self.events.append(("refused", f"{self._name(part)}, by {part.route}: {answer.error}"))
        part.error = answer.error
        wait = max(answer.retry_after, min(2 ** min(part.attempts, 10) / 4, _LONGEST_DEFERRAL[self.channel]))
        part.move(PartState.DEFERRED, now, now + wait)

    def _doubt(self, part: Part, cause: str, settings: DeliverySettings, now: float) -> None:
        if part.state is PartState.SUBMITTING:
            grace = settings.unknown_grace_seconds
            longer = min(grace * _GRACE_GROWTH**part.doubts, self.expires_at - now)
            part.move(PartState.UNKNOWN, now, now + max(grace, longer))
            self.events.append(("unanswered", f"{self._name(part)}: {cause}"))

    def _accept(self, part: Part, smsc_id: str, receipt_wait: float, now: float, remark: str = "") -> None:
        part.smsc_id, part.error, self.late_text = smsc_id or None, None, None
        if receipt_wait:
            part.move(PartState.ACCEPTED, now, now + receipt_wait)
        else:
            part.move(PartState.SENT, now)
        if all(other.state in _TAKEN for other in self.parts):
            self.taken_at = now
            self.events.append(("submitted", f"taken by {part.route}: {remark}".removesuffix(": ")))

    def _name(self, part: Part) -> str:
        return f"part {part.position} of {len(self.parts)}" if self.channel is Channel.SMS else self.kind
