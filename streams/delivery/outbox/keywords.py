"""Acts on subscribers' replies: STOP, START, HELP and MORE.

Only a reply that is nothing but a keyword counts: "Cancel the appointment" is meant for the caller. No loop can start,
as other words get no answer, and a keyword that changes nothing is answered at most once an hour.
"""

import re
import time

import msgspec
import sqlalchemy as sa

from agents.shared import gsm
from agents.sms.alphabet import fold, needs_ucs2
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Pdus
from schemas.speech import Speech
from schemas.state import State
from streams.delivery.outbox.batch import Batch
from streams.delivery.outbox.message import HOUR, PRIORITIES, Message
from streams.delivery.outbox.queue import next_reference
from streams.delivery.smpp.replies import Reply
from streams.delivery.wording import marked_transcript
from streams.ledger.database import count
from streams.ledger.outbox_tables import ANSWER, ASIDES, TRANSCRIPT, lock_outbox, messages
from streams.ledger.replies import opted_out_among, replies_since, set_opt_out, store_reply
from streams.ledger.tables import voicemails

STOP, START, HELP, MORE = "stop", "start", "help", "more"
_KEYWORDS = {
    **dict.fromkeys("stop stopall stopplease pleasestop end quit cancel unsubscribe revoke optout".split(), STOP),
    **dict.fromkeys(("start", "unstop"), START),
    "help": HELP,
    "more": MORE,
}
_ANSWERED = "answered"
_STOPPED = "You will get no more voicemail texts. Reply START to get them again."
_STARTED = "Voicemail texts are on again. Reply STOP to end them."
_NO_TRANSCRIPT = "There is no transcript of a recent voicemail to send. Please listen to your mailbox."
_CUT = "... (listen to the rest)"
_MOST_ANSWERS_AN_HOUR, _MOST_STORED_AN_HOUR = 10, 60
_SHORTEST_MOBILE = 7

_LATEST = (
    sa.select(voicemails.c.id, voicemails.c.result)
    .join_from(messages, voicemails)
    .where(messages.c.recipient == sa.bindparam("number"), messages.c.taken_at.is_not(None))
    .where(messages.c.kind.not_in(sorted(ASIDES)))
    .order_by(messages.c.taken_at.desc(), messages.c.id.desc())
    .limit(1)
)
_its_transcript = (
    messages.c.voicemail == sa.bindparam("of"),
    messages.c.recipient == sa.bindparam("number"),
    messages.c.kind == TRANSCRIPT,
)
_FORGET_FAILED = sa.delete(messages).where(
    *_its_transcript, messages.c.state.in_([State.FAILED, State.EXPIRED, State.WITHHELD])
)
_SENT_ALREADY = sa.select(messages.c.id).where(*_its_transcript)


def take_replies(connection: sa.Connection, replies: list[Reply], settings: DeliverySettings) -> None:
    """Store each, and queue its answer. Their senders are in international form. A repeat is answered only once."""
    lock_outbox(connection)
    for reply in replies:
        keyword = "" if reply.is_fragment else _KEYWORDS.get(re.sub(r"[\W_]", "", reply.text.casefold()), "")
        changed = keyword in (STOP, START) and set_opt_out(connection, reply.sender, opted_out=keyword == STOP)
        recent = replies_since(connection, reply.sender, time.time() - HOUR)
        if len(recent) >= _MOST_STORED_AN_HOUR:
            continue
        voicemail, transcript = _latest(connection, reply.sender, settings) if keyword == MORE else ("", "")
        if transcript:
            is_new = not _was_sent(connection, voicemail, reply.sender)
        else:
            is_new = changed or (keyword != STOP and (keyword, _ANSWERED) not in recent)
        outcome = _outcome(connection, reply.sender, keyword, is_new, recent)
        id_ = store_reply(connection, reply.sender, reply.text, keyword, outcome)
        if outcome == _ANSWERED:
            texts = {STOP: _STOPPED, START: _STARTED, HELP: settings.help_text, MORE: transcript or _NO_TRANSCRIPT}
            _answer(connection, reply.sender, texts[keyword], id_, voicemail if transcript else "", settings)
    count(connection, {"reply": len(replies)})


def transcript_text(speech: Speech, most_parts: int) -> str:
    """What does not fit is cut at a word, and says so."""
    text = marked_transcript(speech)
    text = gsm.simplify(text if needs_ucs2(text) else fold(text))
    if gsm.parts_needed(text) <= most_parts:
        return text
    text = text[: gsm.capacity(most_parts, gsm.encoding_of(text))]
    while gsm.parts_needed(text + _CUT) > most_parts:
        text = text.rpartition(" ")[0] or text[:-1]
    return text + _CUT


def _outcome(connection: sa.Connection, sender: str, keyword: str, is_new: bool, recent: list[tuple[str, str]]) -> str:
    if not keyword:
        return "no_keyword"
    if keyword == MORE and opted_out_among(connection, [sender]):
        return "opted_out"
    if not is_new:
        return "repeated"
    if len(sender) < _SHORTEST_MOBILE:  # A machine, and perhaps one that charges for what it is sent.
        return "short_code"
    return "too_many" if sum(outcome == _ANSWERED for _, outcome in recent) >= _MOST_ANSWERS_AN_HOUR else _ANSWERED


def _latest(connection: sa.Connection, number: str, settings: DeliverySettings) -> tuple[str, str]:
    """The id and transcript of the last voicemail that was texted to this very number, or two empty strings."""
    row = connection.execute(_LATEST, {"number": number}).first()
    if row is None or row.result is None:
        return "", ""
    return row.id, transcript_text(msgspec.msgpack.decode(row.result, type=Pdus).speech, settings.more_parts)


def _was_sent(connection: sa.Connection, voicemail: str, number: str) -> bool:
    """A transcript that did not arrive is forgotten here, so that it can be queued again."""
    connection.execute(_FORGET_FAILED, {"of": voicemail, "number": number})
    return connection.execute(_SENT_ALREADY, {"of": voicemail, "number": number}).first() is not None


def _answer(
    connection: sa.Connection, number: str, text: str, reply: int, voicemail: str, settings: DeliverySettings
) -> None:
    batch = Batch(connection, time.time())
    message = Message(
        voicemail=voicemail,
        reply=reply,
        kind=TRANSCRIPT if voicemail else ANSWER,
        recipient=number,
        not_before=batch.now,
        expires_at=batch.now + settings.validity_hours * HOUR,
        reference=next_reference(connection, number, {}),
    )
    message.cut(gsm.simplify(text), PRIORITIES["medium"], settings.alphabet, batch.now)
    batch.add([message])
    batch.finish()
