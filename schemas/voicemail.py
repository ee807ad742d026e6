"""The envelope that travels with every record of a voicemail."""

import hashlib
from typing import Annotated, Literal

from msgspec import Meta, Struct

from schemas.addresses import MAIL_ADDRESS
from schemas.profile import Profile

Lane = Literal["live", "short", "bulk"]
LIVE_RUN = "live"
MOST_RECIPIENTS = 20
Recipient = Annotated[str, Meta(pattern=rf"^(\+?[0-9]{{3,15}}|{MAIL_ADDRESS})\Z", max_length=254)]


class Voicemail(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Who left a message for whom, and when. Times are seconds since the epoch."""

    id: Annotated[str, Meta(pattern=r"^[0-9A-Za-z-]{1,64}\Z")]
    """See `voicemail_id`. It is the key on every topic."""
    recipient: Recipient
    """The subscriber's mobile number: digits, led by + if international. With no mobile, their mail address."""
    other_recipients: Annotated[tuple[Recipient, ...], Meta(max_length=MOST_RECIPIENTS - 1)] = ()
    """The mailbox's further mobiles, and its mail addresses."""
    accepted_at: float
    called_at: float
    label: str = ""
    """What the source calls it, such as a file name. Private: it may hold a number."""
    digest: str = ""
    """A hash of an uploaded recording, which tells a retry from an idempotency key that was used for other audio."""
    mailbox: str = ""
    caller_number: str | None = None
    """Caller ID. Intake leaves it out when it is withheld, so that no later stage can reveal it."""
    caller_name: str | None = None
    contact: str = ""
    """The name that the contacts or the directory list for this caller ID. Never set for one that is withheld."""
    subscriber_name: str = ""
    """The directory's name for the mailbox: the person whom a caller greets."""
    withheld: bool = False
    urgent: bool = False
    """The caller's own Urgent flag."""
    forwarded: bool = False
    """Another subscriber passed it on, at `called_at`, perhaps after a comment. The caller ID is the first caller's."""
    draft: bool = False
    """A live call that the PBX records too. It is texted only if the ledger has an entry for it by its end."""
    lane: Lane = "short"
    """`live` while the caller is speaking; `bulk` for long recordings and backlogs."""
    stored: bool = False
    """The ledger holds the whole recording. If only a part reaches a stage, the sweeper submits it all again."""
    profile: Profile = Profile()
    run: str = LIVE_RUN
    """`live`, or the id of a replay."""

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.recipient, *self.other_recipients)))


def voicemail_id(source: str, recipient: str, key: str) -> str:
    """Identify a voicemail by its source, its recipient and the source's own key for it."""
    fields = "".join(f"{len(field)}:{field}" for field in (source, recipient, key))
    return hashlib.sha256(fields.encode(errors="surrogateescape")).hexdigest()[:32]
