"""Says why a voicemail's SMS has not arrived, for the console, `gistline status` and the API."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from schemas.channel import Channel
from schemas.sms import Pdus
from schemas.state import State
from streams.delivery import policy
from streams.delivery.outbox.reports import PartReport
from streams.ledger.entries import Standing
from streams.ledger.result_record import Result, result_in_ledger

NO_RECEIPT = "no_receipt"

_WITHHELD = {
    "opted_out": "The subscriber has opted out.",
    "spam": "It is likely spam, which the subscriber does not want.",
    "not_wanted": "The subscriber does not want this priority or category.",
    "hourly_cap": "The subscriber had reached delivery.hourly_cap.",
    "no_mail_server": "The mailbox gets only e-mail, and delivery.smtp is not set.",
    "unknown_mailbox": "The directory has no mobile for this mailbox.",
    "no_mobile": "The directory lists this mailbox with no mobile.",
    "before_first_start": "It was left before Gistline first started.",
    "superseded": "This live call was cut off. The whole recording came too, and has an entry of its own.",
}
_HELD = {
    "quiet_hours": "for the subscriber's quiet hours",
    "others_at": "as the subscriber gets this priority or category later (others_at)",
    "spam": "as the subscriber gets likely spam later (others_at)",
    None: "behind an earlier SMS about this voicemail",
}


class Explanation(NamedTuple):
    detail: str
    """A sentence, which holds no text or number."""
    reason: str | None = None
    held_until: datetime | None = None
    """In the subscriber's zone."""


def explained_result(standing: Standing, parts: Sequence[PartReport]) -> Result:
    result = result_in_ledger(standing)
    if found := explain(standing, parts):
        result["delivery_detail"] = found.detail
        if found.reason:
            result["delivery_reason"] = found.reason
        if found.held_until:
            result["held_until"] = found.held_until.isoformat(timespec="seconds")
    return result


def explain(standing: Standing, parts: Sequence[PartReport]) -> Explanation | None:
    """None where the state says it all. `parts` are all of the voicemail's, oldest message first."""
    own = [part for part in parts if not part.is_aside]
    latest = [part for part in own if part.kind == own[-1].kind]
    error = next((f": {part.error.rstrip('.')}" for part in latest if part.error), "")
    match standing.state:
        case State.WITHHELD if standing.reason in _WITHHELD:
            return Explanation(_WITHHELD[standing.reason], standing.reason)
        case State.FAILED if latest:
            return Explanation(f"It was refused, or could not be delivered{error}.", standing.reason)
        case State.EXPIRED:
            return Explanation(f"Its validity ended before it arrived{error}.", standing.reason)
        case State.SENT if any(part.missed_receipt for part in latest):
            return Explanation("The SMSC took it, but no receipt came. The handset may be off.", NO_RECEIPT)
        case State.SENT:
            return Explanation("It was taken, and no receipt will say whether it arrived.")
        case State.QUEUED if standing.result and latest:
            return _in_outbox(standing.result, _furthest_behind(latest), error)
    return None


def _furthest_behind(parts: list[PartReport]) -> list[PartReport]:
    """With several recipients, some may have theirs already."""
    return sorted(parts, key=lambda part: part.taken_at is not None or part.due_at is None)


def _in_outbox(pdus: Pdus, parts: list[PartReport], error: str) -> Explanation:
    if held_until := parts[0].held_until:
        until = datetime.fromtimestamp(held_until, zone := pdus.voicemail.profile.zone)
        reason = policy.held_because(pdus, held_until)
        return Explanation(f"Held until {until:%H:%M on %a %d %b} ({zone}), {_HELD[reason]}.", reason, until)
    if parts[0].taken_at:
        return Explanation("The SMSC has taken it, and no receipt has come yet.")
    if error:
        return Explanation(f"It will be tried again. The last try failed{error}.")
    route = "mail server" if parts[0].channel is Channel.EMAIL else "SMSC or gateway"
    return Explanation(f"It waits for the {route} to take it.")
