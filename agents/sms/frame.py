"""The template words around the caller's own: marks, the caller ID, call-back numbers and the time of the call."""

from collections.abc import Sequence
from datetime import datetime

from agents.shared import gsm
from agents.shared.names import LINKS
from agents.shared.phones import same_number, write_caller_id
from agents.sms.alphabet import fold
from agents.sms.choice import DOUBT
from agents.sms.naming.caller_id import contact_name, network_name
from schemas.notification import Notification
from schemas.summary import Name, Phone
from schemas.voicemail import Voicemail

CUT_OFF = "(cut off)"
_FORWARDED = "Forwarded: "
_LONGEST_NAME = 32
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()


def marks(notification: Notification) -> str:
    """What leads the SMS. With no words to judge, the caller's own Urgent flag decides."""
    forwarded = _FORWARDED * notification.voicemail.forwarded
    if notification.labels.spam:
        return f"Likely spam: {forwarded}"
    flagged = notification.voicemail.urgent and not notification.speech.words
    return "! " * (flagged or notification.labels.priority == "high") + forwarded


def time_of_call(voicemail: Voicemail) -> str:
    """In the subscriber's zone. UTC is named, as it is also what a subscriber with no valid zone gets."""
    local = datetime.fromtimestamp(voicemail.called_at, voicemail.profile.zone)
    return f"({_MONTHS[local.month - 1]} {local.day} {local:%H:%M}{' UTC' * (local.tzname() == 'UTC')}) "


def clip(name: str) -> str:
    """Shorten a name at a space, so that it never crowds out a number."""
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME + 1].rsplit(" ", 1)[0][:_LONGEST_NAME]


def spoken(name: Name) -> str:
    return clip(name.text) + DOUBT * name.doubtful


def introduced(name: str, affiliation: Name) -> str:
    """As in "Ana from Delta" or "Ana, Delta". An affiliation is never clipped, as half of one may name another."""
    linked = affiliation.text.split()[0].lower() in LINKS
    return f"{name}{'' if linked else ','} {affiliation.text}{DOUBT * affiliation.doubtful}"


def heading(name: str) -> str:
    return f"{name[0].upper()}{name[1:]}: " if name else ""


def caller_id_number(voicemail: Voicemail) -> str:
    return "" if voicemail.withheld else write_caller_id(voicemail.caller_number or "", voicemail.profile.region)


def caller_id_name(voicemail: Voicemail) -> str:
    """The name to put before the words. A forward has none, as they may begin with the forwarder's comment."""
    return "" if voicemail.forwarded else _known_name(voicemail)


def _known_name(voicemail: Voicemail) -> str:
    """The name that is listed for the caller ID, or else the network's."""
    return clip(contact_name(voicemail) or network_name(voicemail))


def caller_id(voicemail: Voicemail) -> str:
    """Whom a notice is from: the name and number, "withheld number", or "" when the network gave nothing."""
    if voicemail.withheld:
        return "withheld number"
    return " ".join(filter(None, (fold(_known_name(voicemail)), caller_id_number(voicemail))))


def origin(notification: Notification) -> str:
    """Show the caller ID when the caller gives no name, no number to ring from outside, or a doubtful one."""
    voicemail, gist = notification.voicemail, notification.gist
    own = [phone for phone in gist.phones if not phone.extension]
    if gist.caller and own and not gist.caller.doubtful and not any(phone.doubtful for phone in gist.phones):
        return ""
    if voicemail.forwarded and not voicemail.withheld:
        name = fold(_known_name(voicemail))
        first = f"{name * gsm.ALPHABET.issuperset(name)} {caller_id_number(voicemail)}".strip()
        return f"First left by {first}" if first else ""
    if voicemail.withheld:
        return "" if own and not any(phone.doubtful for phone in own) else "Number withheld"
    number = caller_id_number(voicemail)
    return f"From {number}" if number and not any(same_number(number, phone.digits) for phone in own) else ""


def call_back(notification: Notification, phones: Sequence[Phone]) -> str:
    """List numbers as "Call 510-555-0175 ext 22, cell 510-555-0112". Spam and "don't call" get no "Call"."""
    text = ""
    for before, phone in zip([None, *phones], phones, strict=False):
        number = "ext " * phone.extension + phone.written + DOUBT * phone.doubtful
        if before and phone.extension and not before.extension and phone.start - before.end < 12:
            text += f" {number}"
        else:
            text += ", " * bool(text) + f"{clip(phone.label)} {number}".lstrip()
    if not text:
        return ""
    if notification.gist.wants_call and not notification.labels.spam:
        return f"Call {text}"
    return f"Number {text}" if text[0] in "+0123456789" else text[0].upper() + text[1:]


def length_of_call(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}" if minutes or seconds else ""
