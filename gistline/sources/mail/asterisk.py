"""What the subject and body of Asterisk's mail tell, and its headers do not: accents, urgency and forwarding."""

import re
from dataclasses import replace
from email.message import Message

from gistline.sources.arrival import Arrival
from gistline.sources.caller_id import decode_caller_id, read_caller_id, unescaped

_LONGEST_BODY = 5_000
_FLAG = re.compile(r"^Flag: (Urgent|PRIORITY)\b", re.MULTILINE)
_FLAG_IN_SUBJECT = re.compile(r"\bUrgent\b(?! +(?!Message|Voice|VM\b)[A-Z])")  # Not "Urgent Care".
# The first is from the `emailbody` in the docs. Asterisk writes the second by itself, with IMAP storage.
_FIRST_CALLER = re.compile(r"^First left by: (.+)|^\(originally sent by (.+) on ", re.MULTILINE)


def with_text_of(message: Message, arrival: Arrival) -> Arrival:
    """`arrival` is what the headers gave."""
    body, subject = _body(message), str(message.get("Subject", ""))
    name = (
        _with_accents(arrival.caller_name, body) or _with_accents(arrival.caller_name, subject) or arrival.caller_name
    )
    own_words = subject.replace(name, "") if name else subject
    urgent = arrival.urgent or bool(_FLAG.search(body) or _FLAG_IN_SUBJECT.search(own_words))
    arrival = replace(arrival, caller_name=name, urgent=urgent)
    # Asterisk looks for the first caller in INBOX, so for a message in Urgent it names another message's.
    if not urgent and (first := _FIRST_CALLER.search(body)) and _is_another(caller := first[1] or first[2], arrival):
        return replace(arrival, caller=caller, caller_name="", forwarded=True)
    return arrival


def _body(message: Message) -> str:
    """Asterisk copies a name's bytes as they came, whatever `charset` it declares."""
    part = next((part for part in message.walk() if part.get_content_type() == "text/plain"), Message())
    content = part.get_payload(decode=True)
    lines = content[:_LONGEST_BODY].splitlines() if isinstance(content, bytes) else []
    return "\n".join(map(decode_caller_id, lines))


def _with_accents(name: str, text: str) -> str:
    """The header has the name with all but ASCII left out. Find it whole, after the word "from"."""
    if not any(map(str.isalpha, name)):
        return ""
    other = r"[^\x00-\x7f]*+"
    found = re.search(rf'\bfrom "?({other} ?{other.join(map(re.escape, name[:80]))}{other})', unescaped(text))
    return found[1].strip() if found and not found[1].isascii() else ""


def _is_another(first_caller: str, arrival: Arrival) -> bool:
    """A forward's headers name whoever forwarded it. Asterisk cuts a name, and the number after it, at a semicolon."""
    first, last = read_caller_id(first_caller), read_caller_id(arrival.caller, arrival.caller_name)
    return first.number != last.number and not (first.name and not first.number)
