"""Finds the caller in the mail of any system but Asterisk, and tells whether one with no recording is a voicemail.

No rule is for one vendor. The clues are tried from the surest: a header named for the caller, the subject, and the
sender's address, where FreeSWITCH's template and VPIM put the caller, but other systems put the mailbox.
"""

import re
from dataclasses import replace
from email.message import Message

from gistline.sources.arrival import Arrival
from gistline.sources.caller_id import read_caller_id
from gistline.sources.mail.subject import VOICEMAIL, announces_voicemail, caller_in

NUMBER_IN_ADDRESS = re.compile(r"\+?[0-9]{2,15}|anonymous", re.IGNORECASE)

# Such as RFC 3939's Caller-ID and Caller-Name, X-Caller, and Exchange's X-CallingTelephoneNumber.
_CALLER = r"(.*-)?(caller-?(id)?|calling-?(party|telephone)?|ani|voicemessagesender)-?"
_NUMBER_HEADER = re.compile(_CALLER + r"(num|number)?", re.IGNORECASE)
_NAME_HEADER = re.compile(_CALLER + "name", re.IGNORECASE)
_KIND_HEADER = re.compile(r"message-context|x-.*-type", re.IGNORECASE)
_VOICEMAIL_HEADER = re.compile(rf"x-({VOICEMAIL})-?(length|duration)", re.IGNORECASE)
_VOICEMAIL = re.compile(VOICEMAIL, re.IGNORECASE)
_SYSTEM = re.compile(rf"{VOICEMAIL}|mailbox|pbx", re.IGNORECASE)
_LINK = re.compile(rb"https?://", re.IGNORECASE)
_MOST_HEADERS = 500


def with_caller(message: Message, arrival: Arrival) -> Arrival:
    subject = caller_in(_subject(message))
    name = next(filter(None, _values(message, _NAME_HEADER)), "")
    in_headers = (re.sub(r"^([+0-9]+),.*", r"\1", value) for value in _values(message, _NUMBER_HEADER))
    if caller := next(filter(_is_conclusive, (*in_headers, subject)), ""):
        found, in_subject = read_caller_id(caller), read_caller_id(subject)
        if not found.name and found.number[-10:] == in_subject.number[-10:]:
            name = name or in_subject.name
        return replace(arrival, caller=caller, caller_name=name)
    if sender := _sender(message, read_caller_id(subject).name):
        return replace(arrival, caller=sender, caller_name=name, caller_is_sender=True)
    return replace(arrival, caller=subject, caller_name=name)


def is_notification(message: Message) -> bool:
    """Whether it says that a voicemail was left. A subject alone is not enough: Asterisk's pager mail has one too."""
    if message.get_content_type() == "multipart/report":
        return False
    if _values(message, _VOICEMAIL_HEADER) or any(map(_VOICEMAIL.fullmatch, _values(message, _KIND_HEADER))):
        return True
    return announces_voicemail(_subject(message)) and bool(_LINK.search(body_of(message)))


def body_of(message: Message) -> bytes:
    """All of its text, plain and HTML."""
    texts = (part.get_payload(decode=True) for part in message.walk() if part.get_content_maintype() == "text")
    return b"".join(text for text in texts if isinstance(text, bytes))


def _is_conclusive(caller: str) -> bool:
    found = read_caller_id(caller)
    return found.withheld or any(map(str.isdigit, found.number))


def _sender(message: Message, name_in_subject: str) -> str:
    """The sender as `Name <number>`, unless the mail shows that to be the system, or somebody else than the caller."""
    name, _, address = str(message.get("From", "")).strip().rpartition("<")
    if not NUMBER_IN_ADDRESS.fullmatch(user := address.partition("@")[0].strip()) or _SYSTEM.search(name):
        return ""
    if re.search(rf"\b(for|to|in|box|ext|extension)\b\D*{user.lstrip('+')}\b", _subject(message), re.IGNORECASE):
        return ""
    own_name = name.strip(' "')
    if own_name and name_in_subject and own_name.casefold() != name_in_subject.casefold():
        return ""
    return f"{name or name_in_subject}<{user}>"


def _subject(message: Message) -> str:
    return " ".join(str(message.get("Subject", "")).split())


def _values(message: Message, pattern: re.Pattern[str]) -> list[str]:
    return [str(message[name]).strip() for name in message.keys()[:_MOST_HEADERS] if pattern.fullmatch(name[:80])]
