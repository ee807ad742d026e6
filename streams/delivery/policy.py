"""What a subscriber's profile says about sending a finished SMS."""

from datetime import datetime, time, timedelta

from schemas.addresses import is_mail_address
from schemas.profile import NEVER, Profile, listed
from schemas.sms import Pdus
from schemas.voicemail import Voicemail

OPTED_OUT = "opted_out"
NO_MAIL_SERVER = "no_mail_server"
_JUDGED_LANGUAGES = ("es", "fr", "de")
"""The tagger was taught priorities in these too. Their subscribers keep quiet hours for what is clearly routine."""
_HARDLY_URGENT = 0.05


def recipients_of(voicemail: Voicemail, *, can_mail: bool) -> list[str]:
    """Those that are to get it. `send_by` chooses only where there is a choice."""
    addresses = [one for one in voicemail.recipients if is_mail_address(one) and can_mail]
    mobiles = [one for one in voicemail.recipients if not is_mail_address(one)]
    choices = {"sms": mobiles or addresses, "email": addresses or mobiles, "both": mobiles + addresses}
    return choices[voicemail.profile.send_by]


def withheld_because(pdus: Pdus) -> str | None:
    """A short code for why the subscriber does not want this SMS, or None."""
    profile = pdus.voicemail.profile
    if profile.opt_out:
        return OPTED_OUT
    if pdus.labels.spam and profile.spam == "withhold":
        return "spam"
    if profile.others_at == NEVER and not _comes_at_once(pdus):
        return "not_wanted"
    return None


def not_before(pdus: Pdus, now: float) -> float:
    """The earliest time at which it may leave."""
    profile, at_once = pdus.voicemail.profile, _comes_at_once(pdus)
    leaves = now if at_once or profile.others_at == NEVER else _next(profile.others_at, now, profile)
    wakes = at_once and profile.wake_for_high and _may_be_urgent(pdus)
    if profile.quiet_hours and not wakes:
        start, end = profile.quiet_hours.split("-")
        clock = f"{_local(leaves, profile):%H:%M}"
        if (start <= clock < end) if start <= end else not (end <= clock < start):
            return _next(end, leaves, profile)
    return leaves


def held_because(pdus: Pdus, until: float) -> str | None:
    """A short code for the choice that made `not_before` give this time. None if no choice did."""
    profile = pdus.voicemail.profile
    if profile.others_at != NEVER and not _comes_at_once(pdus):
        return "spam" if pdus.labels.spam and profile.spam != "label" else "others_at"
    quiet_ends = profile.quiet_hours.partition("-")[2]
    return "quiet_hours" if quiet_ends and _next(quiet_ends, until - 3600, profile) <= until else None


def _may_be_urgent(pdus: Pdus) -> bool:
    """Words in another language are judged less well, or not at all, and an emergency among them must not wait."""
    labels = pdus.labels
    if labels.category is None and any(map(str.isalpha, pdus.speech.text)) and labels.priority != "high":
        judged = pdus.voicemail.profile.language in _JUDGED_LANGUAGES and "high" in labels.priorities
        return not judged or labels.priorities["high"] >= _HARDLY_URGENT
    return labels.priority == "high" and not labels.spam


def _comes_at_once(pdus: Pdus) -> bool:
    """Words that could not be judged, as in a plain notice or another language, might be anything, so they do."""
    profile, labels = pdus.voicemail.profile, pdus.labels
    if labels.spam and profile.spam != "label":
        return False
    if labels.category is None and pdus.speech.status != "no_speech":
        return True
    priorities, categories = listed(profile.priorities), listed(profile.categories)
    right_category = not categories or (labels.category or "").lower() in categories
    return right_category and (not priorities or labels.priority in priorities)


def _next(clock: str, after: float, profile: Profile) -> float:
    """When the subscriber's clock next shows this time. A change of the clocks may show it twice, or skip it."""
    local, wanted = _local(after, profile), time.fromisoformat(clock)
    moments = (
        datetime.combine(local.date() + timedelta(days), wanted.replace(fold=fold), local.tzinfo).timestamp()
        for days in (0, 1)
        for fold in (0, 1)
    )
    return next(moment for moment in moments if moment >= after)


def _local(moment: float, profile: Profile) -> datetime:
    return datetime.fromtimestamp(moment, profile.zone)
