"""Reads the subject of a voicemail's mail, which each system words in its own way and lets its users change.

Nearly all have one shape: a lead such as "New voicemail from", the caller's name and number in either order, and then
perhaps the recipient, a date or a length. A wrong number is worse than none, so one that could be any of those is left.
"""

import re

from gistline.sources.caller_id import read_caller_id

VOICEMAIL = r"voice[ -]?(?:mail|message)|sprachnachricht|messagerie vocale|message vocal|mensaje de voz"
"""A pattern for what systems call one."""

_LEAD = re.compile(rf"\bfrom\b:?|(?:{VOICEMAIL}) (?:à partir de|de|von|van)\b", re.IGNORECASE)
_LEAD_WITHOUT_FROM = re.compile(rf"^(?:{VOICEMAIL})(?= (?!(?:for|to|in|on|at|box)\b).*<)", re.IGNORECASE)
_NEW = re.compile(rf"\bnew (?:{VOICEMAIL})(?: message)?(?:\W*$| (?:for|in|on|at|received)\b)", re.IGNORECASE)
_REPLY = re.compile(r"(re|aw|automatic reply|out of office|undeliverable)\b", re.IGNORECASE)

_MAILBOX = r"(?:your )?(?:(?:voice ?)?(?:mail ?)?box|voicemail|ext|extension|line|number)\b"
_RECIPIENT = re.compile(rf" (?:for|to|in|on) (?:{_MAILBOX}|[+(]?\d)|(?: at)? mailbox\b| -+> ", re.IGNORECASE)
_PERHAPS_RECIPIENT = re.compile(r" (?:for|to) ", re.IGNORECASE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = re.compile(
    rf"""(?<![\w.-]) (?:
        \d+:\d\d | \d{{4}}-\d\d-\d\d | \d\d?[/.-]\d\d?[/.-]\d{{4}} | \d\d?/\d\d?/\d\d
        | on\ (?:mon|tues|wednes|thurs|fri|satur|sun)day
        | {_MONTH}\ \d\d?,?\ \d{{4}} | \d\d?\ {_MONTH}\ \d{{4}} | \d{{1,3}}\ ?(?:s|secs?|seconds?|mins?|minutes?)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)

_IN_ANGLES = re.compile(r"<(?:sips?:|tel:)?(\+?[0-9]{2,15})(?:@[^<>]*)?>")
_FULL_NUMBER = re.compile(
    r"""(?<![\w+]) (
        \+?[0-9]{7,15}
        | (?:\+?1[ .-]?)? \(?[0-9]{3}\)?[ .-]? [0-9]{3}[ .-]? [0-9]{4}    # North America's groups
        | (?:\+[0-9]{1,3}|0[0-9]{1,4}|\(0[0-9]{1,4}\)) (?:\ ?\(0\))? (?:[ .-]?[0-9]){6,12}    # Any, after + or 0
        | [0-9]{2,4} (?:[ .-][0-9]{2,4}){2,4} | [0-9]{3}-[0-9]{4}
    ) (?!\w|[.-][0-9])""",
    re.VERBOSE,
)
# Digits that words follow are part of a name, as in "360 Dental".
_EXTENSION = re.compile(r"(?<![\w+.-])((?<=\()[0-9]{2,6}(?=\))|[0-9]{3,6}(?=\s*$| [-(\[]|,))")
_NO_NAME = re.compile(r"unknown\b.*|ext\.?|extension", re.IGNORECASE)


def caller_in(subject: str) -> str:
    """As `Name <number>`, where either may be empty. It is "" if the subject does not tell of a caller."""
    if not (lead := _LEAD.search(subject) or _LEAD_WITHOUT_FROM.search(subject)):
        return ""
    text = subject[lead.end() :].strip()
    if quoted := re.match(r'".*?" ?<[^<>]*>', text):
        return quoted[0]
    text = _RECIPIENT.split(text)[0]
    before, *after = _PERHAPS_RECIPIENT.split(text)
    name, number = _name_and_number(before)
    if after and name and not number:  # "Center for Health (3125550147)", but not "Omar for Pat (1001)".
        whole_name, later_number = _name_and_number(text)
        if _FULL_NUMBER.fullmatch(later_number):
            name, number = whole_name, later_number
    return f"{name} <{number}>"


def announces_voicemail(subject: str) -> bool:
    """Not so a missed call, a fax, a full mailbox or an answer to a voicemail's mail."""
    if _REPLY.match(subject):
        return False
    if lead := _LEAD.search(subject) or _LEAD_WITHOUT_FROM.search(subject):
        return bool(re.search(rf"(?:{VOICEMAIL})(?! ?(?:box|pin|password))", subject[: lead.end()], re.IGNORECASE))
    return bool(_NEW.search(subject))


def _name_and_number(text: str) -> tuple[str, str]:
    if not (found := _IN_ANGLES.search(text)):
        text = _TIME.split(text)[0]
        found = _FULL_NUMBER.search(text) or _EXTENSION.search(text)
    if found:
        number = re.sub(r"\(0\)|[^0-9+]", "", found[1])
        return _name(text[: found.start()]) or _name_after_number(text[found.end() :]), number
    # A word stands where the number would: "Omar (restricted)", "Anonymous anonymous".
    parts = [_name(part) for part in re.split(r"[(<]| - ", text)]
    if any(read_caller_id(part).withheld for part in (*parts, parts[0].rpartition(" ")[2])):
        return "", "anonymous"
    return read_caller_id(parts[0]).name, ""


def _name_after_number(text: str) -> str:
    found = re.match(r" (?:- |\()([^()]*)", text)
    return _name(found[1]) if found else ""


def _name(text: str) -> str:
    name = re.sub(r" (?:on|at)$", "", text.strip(" -,:()<>[]"))
    return name if any(map(str.isalpha, name)) and not _NO_NAME.fullmatch(name) else ""
