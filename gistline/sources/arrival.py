"""A voicemail as a source describes it, and the envelope that is made of that."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gistline.sources.caller_id import read_caller_id
from schemas.addresses import clean_field, mailbox_name
from schemas.profile import Profile
from schemas.voicemail import Voicemail, voicemail_id

if TYPE_CHECKING:  # The mail commands must start quickly.
    from gistline.subscribers.directory import Directory

NO_RECORDING = "the voicemail came without its recording"


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """The ledger stores one, in MessagePack, for an unknown mailbox. So a new field needs a default."""

    source: str
    key: str
    """The source's own key for it: the same whenever the same voicemail is handed over."""
    former_key: str = ""
    """The key that an earlier version gave it, if that may differ."""
    label: str = ""
    digest: str = ""
    mailbox: str = ""
    addresses: tuple[str, ...] | None = None
    """Those that it was sent to, if it is mail. Its `mailbox` is then only a clue: see `for_each_mailbox`."""
    caller: str = ""
    """A number, a SIP address or `"Name" <number>`. A word such as "anonymous" means that it is withheld."""
    caller_name: str = ""
    caller_is_sender: bool = False
    """`caller` is only the sender of the mail, and so may turn out to be the mailbox itself."""
    called_at: float | None = None
    urgent: bool = False
    forwarded: bool = False
    """`caller` is then whoever first left it, and `called_at` is when it was forwarded."""

    def for_each_mailbox(self, directory: "Directory") -> list["Arrival"]:
        """Never none. Only mail can be for more than one."""
        if self.addresses is None:
            return [self]
        mailboxes = directory.mailboxes_for(self.addresses, self.mailbox)
        own = {name.partition("@")[0].lstrip("+") for name in (*mailboxes, *self.addresses)}
        is_own = self.caller_is_sender and read_caller_id(self.caller).number.lstrip("+") in own
        return [replace(self, mailbox=one, caller="" if is_own else self.caller) for one in mailboxes]

    def envelope(self, recipient: str, profile: Profile, owner: str = "") -> Voicemail:
        """Its id follows from `owner`, if given, so that a mailbox's messages keep theirs when its number changes."""
        now, caller = time.time(), read_caller_id(self.caller, self.caller_name)
        return Voicemail(
            id=voicemail_id(self.source, owner or recipient, self.key),
            recipient=recipient,
            accepted_at=now,
            called_at=now if self.called_at is None else min(self.called_at, now),
            label=clean_field(self.label),
            digest=self.digest,
            mailbox=mailbox_name(self.mailbox),
            caller_number=caller.number or None,
            caller_name=caller.name or None,
            withheld=caller.withheld,
            urgent=self.urgent,
            forwarded=self.forwarded,
            profile=profile,
        )
