"""A voicemail as a source describes it, and the envelope that is made of that."""

import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schemas.addresses import clean_field, mailbox_name
from schemas.profile import Profile
from schemas.voicemail import Voicemail, voicemail_id

if TYPE_CHECKING:  # The mail commands must start quickly.
    from gistline.subscribers.directory import Directory

_WITHHELD = re.compile(r"anonymous|private( number| caller)?|restricted|(number )?withheld|blocked", re.IGNORECASE)
_UNKNOWN = re.compile(r"(an )?unknown( caller| name)?|unavailable|asterisk", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Arrival:
    source: str
    key: str
    """The source's own key for it: the same whenever the same voicemail is handed over."""
    label: str = ""
    mailbox: str = ""
    caller: str = ""
    """A number, a SIP address or `"Name" <number>`. A word such as "anonymous" means that it is withheld."""
    caller_name: str = ""
    called_at: float | None = None
    urgent: bool = False

    def addressed_by(self, directory: "Directory") -> Voicemail | None:
        """The envelope for the mailbox's subscriber, if there is one."""
        if not (found := directory.find(self.mailbox)):
            return None
        return self.envelope(found.number, found.profile, f"mailbox {mailbox_name(self.mailbox)}")

    def envelope(self, recipient: str, profile: Profile, owner: str = "") -> Voicemail:
        """Its id follows from `owner`, if given, so that a mailbox's messages keep theirs when its number changes."""
        now = time.time()
        name, number = _split_caller_id(self.caller)
        name = clean_field(self.caller_name) or name
        withheld = any(map(_WITHHELD.fullmatch, (number, name)))
        number, name = ("" if withheld or _UNKNOWN.fullmatch(value) else value for value in (number, name))
        return Voicemail(
            id=voicemail_id(self.source, owner or recipient, self.key),
            recipient=recipient,
            accepted_at=now,
            called_at=now if self.called_at is None else min(self.called_at, now),
            label=clean_field(self.label),
            mailbox=mailbox_name(self.mailbox),
            caller_number=number or None,
            caller_name=name or None,
            withheld=withheld,
            urgent=self.urgent,
            profile=profile,
        )


def _split_caller_id(text: str) -> tuple[str, str]:
    """The name and the number. Each is bounded by itself, so that a long name never pushes the number out."""
    name, bracket, number = text.rpartition("<")
    number = re.sub(r"^(sips?|tel):|[@;>].*", "", clean_field(number), flags=re.IGNORECASE)
    if not bracket and any(map(str.isalpha, number)):
        name, number = number, ""
    return clean_field(name.strip().strip('"')), number.strip()
