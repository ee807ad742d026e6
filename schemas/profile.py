"""What a subscriber has chosen. A copy travels with each voicemail, so a replay sees what the first run saw."""

from datetime import UTC, tzinfo
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

Priority = Literal["high", "medium", "low"]

NEVER = "never"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]"


class Profile(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A subscriber's choices. By default everything is sent at once, as one SMS, and spam is only labelled."""

    language: Annotated[str, Meta(pattern="^[a-z]{2}$", description="Expected language, as an ISO 639-1 code.")] = "en"
    region: Annotated[str, Meta(pattern="^[A-Z]{2}$", description="Country that numbers are dialled from.")] = "US"
    time_zone: Annotated[str, Meta(description="IANA zone for quiet hours and the time of a call.")] = "UTC"
    content: Annotated[Literal["summary", "transcript"], Meta(description="What the SMS holds.")] = "summary"
    send_by: Annotated[
        Literal["sms", "email", "both"],
        Meta(description="How a mailbox that has both a mobile and an `email_to` gets its voicemail."),
    ] = "both"
    max_parts: Annotated[int, Meta(ge=1, le=10, description="The most SMS parts for one voicemail.")] = 1
    priorities: Annotated[
        str,
        Meta(
            pattern=r"^((high|medium|low)(, ?|\Z))*\Z",
            description="The priorities that come at once, with commas between. Empty: all.",
        ),
    ] = ""
    categories: Annotated[
        str, Meta(description="The categories that come at once, with commas between. Empty: all.")
    ] = ""
    others_at: Annotated[
        str, Meta(pattern=rf"^({_CLOCK}|{NEVER})\Z", description="When the other messages come: a time, or `never`.")
    ] = "18:00"
    quiet_hours: Annotated[
        str, Meta(pattern=rf"^({_CLOCK}-{_CLOCK})?\Z", description="When messages are held, such as `22:00-07:00`.")
    ] = ""
    wake_for_high: Annotated[bool, Meta(description="High-priority messages pass quiet hours.")] = True
    spam: Annotated[
        Literal["label", "hold", "withhold"],
        Meta(description="Likely spam is only labelled, is held until `others_at`, or is not sent."),
    ] = "label"
    opt_out: Annotated[bool, Meta(description="Send nothing.")] = False

    @property
    def zone(self) -> tzinfo:
        """UTC if this host does not know `time_zone`: a record from elsewhere must still reach its subscriber."""
        try:
            return ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            return UTC


def listed(names: str) -> set[str]:
    """The names in `priorities` or `categories`."""
    return {name.strip().lower() for name in names.split(",")} - {""}
