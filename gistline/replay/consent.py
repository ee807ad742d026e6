"""Whether a subscriber still wants a text about an earlier voicemail."""

from collections.abc import Callable

from schemas.profile import Profile
from schemas.voicemail import Voicemail
from streams.delivery.policy import OPTED_OUT

PresentProfile = Callable[[Voicemail], Profile | None]
"""What a voicemail's subscriber has chosen by now. None if the mailbox is no longer that subscriber's."""


def unwanted_because(voicemail: Voicemail, present: Profile | None) -> str | None:
    """An opt-out counts whether it held when the voicemail was left or holds now."""
    if present is None:
        return "mailbox_changed"
    return OPTED_OUT if voicemail.profile.opt_out or present.opt_out else None
