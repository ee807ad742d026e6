"""Reads voicemail that was sent as mail: by Asterisk, by another system, or as VPIM (RFC 3801)."""

import hashlib
import re
from base64 import b64decode
from binascii import a2b_base64
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from email import policy
from email.errors import InvalidBase64LengthDefect
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.parser import BytesFeedParser
from email.utils import getaddresses, parsedate_to_datetime

from gistline.sources.arrival import Arrival
from gistline.sources.mail.asterisk import with_text_of
from gistline.sources.mail.other_systems import NUMBER_IN_ADDRESS, body_of, is_notification, with_caller
from schemas.addresses import OWN_MAIL_HEADER
from schemas.errors import BadInputError

MAX_MAIL_BYTES = 140_000_000
"""Room for the largest recording, in base64."""
_MOST_PARTS = 200
_MOST_LINES = 2_500_000
_LONGEST_HEADER = 2_000
_BLOCK_BYTES = 65_536

_HEADERS = re.compile(rb"(\xef\xbb\xbf)?\s*(From [^\n]*\n)?[A-Za-z][\w-]{1,60}:[^\n\0]*\n[\w \t]")
_ASTERISK_ID = re.compile(r"<Asterisk-[0-9]+--?[0-9]+-(.+)-[0-9]+@")
_AUDIO_NAME = re.compile(r"\.(wav\w*|mp3|m4a|ogg|opus|flac|amr|3gp|au|gsm|[ua]law|sln\d*|g?72[26])$", re.IGNORECASE)

# Every header is plain text to us. The parsers for structured ones raise on some that real programs write.
_AS_TEXT = HeaderRegistry(use_default_map=False)
_POLICY = policy.default.clone(header_factory=lambda name, value: _AS_TEXT(name, value[:_LONGEST_HEADER]))


@dataclass(frozen=True)
class Mail:
    arrival: Arrival
    """Its mailbox is the one that the mail names, if any, and has a context only if the mail gives that too."""
    from_asterisk: bool
    data: bytes
    """Empty if the PBX attached nothing."""
    filename: str
    media_type: str


def is_mail(data: bytes) -> bool:
    return bool(_HEADERS.match(data[:2_000]))


def with_mailbox(raw: bytes, mailbox: str) -> bytes:
    """The mail with the headers by which Asterisk names a mailbox and its context when it stores messages by IMAP."""
    number, _, context = mailbox.partition("@")
    headers = f"X-Asterisk-VM-Extension: {number}\nX-Asterisk-VM-Context: {context}\n".encode()
    return headers + re.sub(rb"\A(\xef\xbb\xbf)?\s*(From [^\n]*\n)?", b"", raw)


def read_mail(raw: bytes) -> Mail:
    """Raises BadInputError for a mail that is no voicemail, such as the short one that Asterisk sends to a pager."""
    lines, parts = raw.count(b"\n"), raw.count(b"\n--")
    # The parser compares each line with the boundary of every part around it.
    if len(raw) > MAX_MAIL_BYTES or parts > _MOST_PARTS or lines * max(parts, 5) > 5 * _MOST_LINES:
        raise BadInputError(f"the mail is over the limit of {MAX_MAIL_BYTES // 10**6} MB, or has too many parts")
    try:
        message = _parse(raw.removeprefix(b"\xef\xbb\xbf").lstrip())
        recordings = [(_content(part), part) for part in message.walk() if _is_recording(part)]
        data, part = max(recordings, key=lambda pair: len(pair[0]), default=(b"", Message()))
        from_asterisk = bool(_ASTERISK_ID.search(_header(message, "Message-ID")))
        arrival = with_text_of(message, _arrival(message, data)) if from_asterisk else _arrival(message, data)
        mail = Mail(arrival, from_asterisk, data, part.get_filename(""), part.get_content_type())
        is_voicemail = bool(recordings) or from_asterisk or is_notification(message)
    except (ValueError, LookupError, RecursionError):
        raise BadInputError("the mail is damaged") from None
    if any(OWN_MAIL_HEADER in one for one in message.walk()):  # In a bounce, it is an inner part that has it.
        raise BadInputError("Gistline itself sent the mail: `email_to` or delivery.email_from leads back here")
    if not is_voicemail:
        raise BadInputError("the mail holds no recording")
    return mail


def _parse(raw: bytes) -> Message:
    """In blocks, as `message_from_bytes` would first copy the mail at five times its size."""
    parser = BytesFeedParser(policy=_POLICY)
    for start in range(0, len(raw), _BLOCK_BYTES):
        parser.feed(raw[start : start + _BLOCK_BYTES])
    return parser.close()


def _is_recording(part: Message) -> bool:
    """VPIM also carries the caller's spoken name and a spoken subject."""
    if str(part.get_param("voice", "Voice-Message", "Content-Disposition")).lower() != "voice-message":
        return False
    return part.get_content_maintype() == "audio" or bool(_AUDIO_NAME.search(part.get_filename("")))


def _content(part: Message) -> bytes:
    if _header(part, "Content-Transfer-Encoding").lower() == "base64" and isinstance(text := part.get_payload(), str):
        with suppress(ValueError):  # The mail library also mends damaged base64, but makes three copies of it.
            return a2b_base64(text)
    if not isinstance(content := part.get_payload(decode=True), bytes):
        return b""
    # Base64 that was cut off one character into a group comes back undecoded.
    cut_off = any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects)
    return b64decode(content[:-1] + b"==") if cut_off else content


def _arrival(message: Message, data: bytes) -> Arrival:
    identity = _header(message, "Message-ID")
    asterisk = _ASTERISK_ID.search(identity)
    caller = _header(message, "X-Asterisk-CallerID", "X-Asterisk-VM-Caller-ID-Num")
    arrival = Arrival(
        source="mail",
        key=identity,
        mailbox=_mailbox(message, asterisk[1] if asterisk else ""),
        addresses=tuple(_addresses(message, "To", "Cc")),
        caller=caller,
        caller_name=_header(message, "X-Asterisk-CallerIDName", "X-Asterisk-VM-Caller-ID-Name"),
        called_at=_date(message),
        urgent=_is_urgent(message),
    )
    arrival = arrival if caller or asterisk else with_caller(message, arrival)
    # With neither a recording nor an id, only the text tells two calls apart.
    content = data if data or identity else ascii(_header(message, "Subject")).encode() + body_of(message)
    identity = identity or _header(message, "Date") + arrival.caller
    return replace(arrival, key=f"{identity} {hashlib.sha256(content).hexdigest()}")


def _mailbox(message: Message, in_message_id: str) -> str:
    if mailbox := _header(message, "X-Asterisk-VM-Extension"):
        return f"{mailbox}@{context}" if (context := _header(message, "X-Asterisk-VM-Context")) else mailbox
    users = (address.partition("@")[0] for address in _addresses(message, "To"))
    return in_message_id or next(filter(NUMBER_IN_ADDRESS.fullmatch, users), "")


def _is_urgent(message: Message) -> bool:
    """Asterisk's ordinary mail tells only in its subject: "New Urgent message 3 in mailbox 1001"."""
    return bool(
        re.search(r"\bNew (Urgent|PRIORITY) message\b", _header(message, "Subject"))
        or _header(message, "X-Asterisk-VM-Flag", "Importance", "Priority").lower() in ("urgent", "priority", "high")
        or _header(message, "X-Priority").startswith("1")
    )


def _date(message: Message) -> float | None:
    try:
        date = parsedate_to_datetime(_header(message, "Date"))
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _addresses(message: Message, *names: str) -> list[str]:
    """From the headers as they came: a display name, once decoded, could pass for an address."""
    values = [value[:_LONGEST_HEADER] for name, value in message.raw_items() if name.title() in names]
    return list(dict.fromkeys(address.lower() for _, address in getaddresses(values[: len(names)]) if address))


def _header(message: Message, *names: str) -> str:
    """The first of these headers that has a value, unfolded and decoded."""
    return next((text for name in names if (text := str(message.get(name, "")).strip())), "")
