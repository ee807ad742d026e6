"""The options that choose stored voicemails, and those that say what a replay may do."""

import functools
import re
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import click

from gistline.terminal.options import Command, json_option
from schemas.addresses import mailbox_name
from schemas.errors import SettingsError
from schemas.settings import Settings
from streams.runtime.topics import STAGES

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# The last stage that a setting has a say in. The first name that fits counts.
_LAST_STAGE = {
    "recognition.vocabulary": "decoding",
    "recognition.": "confidence",
    "summary.compression": "sms",
    "summary.": "summary",
    "category.": "category",
    "profile.": "sms",
    "intake.contacts": "sms",
}


def parse_time(text: str, now: float) -> float:
    """Read "90m" (ago), "02:30" (the latest one) or an ISO 8601 time. With no offset, a time is local."""
    text = text.strip()
    if text == "now":
        return now
    if ago := re.fullmatch(r"-?([0-9]+(?:\.[0-9]+)?) ?([smhd])(?: ago)?", text):
        return max(now - float(ago[1]) * _UNITS[ago[2]], 1)
    if clock := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?", text):
        hour, minute, second = (int(part or 0) for part in clock.groups())
        today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=second, microsecond=0)  # noqa: DTZ006
        return (today if today.timestamp() <= now else today - timedelta(days=1)).timestamp()
    return max(datetime.fromisoformat(text).timestamp(), 1)


def _time(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    try:
        return None if text is None else parse_time(text, time.time())
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{text!r} is not a time such as 90m, 2h, 02:30 or 2027-01-04T02:30Z.") from None


def _names(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> frozenset[str]:
    names = frozenset(name.strip() for text in given for name in text.split(",")) - {""}
    if given and not names:  # An empty shell variable must not choose everything.
        raise click.BadParameter("it is empty.")
    return names


def _spellings(mailboxes: frozenset[str], region: str) -> frozenset[str]:
    """Each as it was typed, as intake spells a mailbox, and as a number to text if it is one."""
    from schemas.numbers import spellings

    return frozenset(
        form for name in mailboxes for form in (name, mailbox_name(name), *spellings(name, region)) if form
    )


def selection_options(command: Command) -> Command:
    """Add --since, --until, --mailbox and --id, as one `selection` argument. It goes below `with_settings`."""

    @functools.wraps(command)
    def call(
        *, since: float | None, until: float | None, mailboxes: frozenset[str], ids: frozenset[str], **others: Any
    ) -> Any:
        if since and until and since >= until:
            raise click.BadParameter("it must be earlier than --until.", param_hint="--since")
        from streams.ledger.selection import Selection

        region = others["settings"].profile.region
        selection = Selection(since=since or 0, until=until, mailboxes=_spellings(mailboxes, region), ids=ids)
        return command(selection=selection, **others)

    several: dict[str, Any] = {"multiple": True, "callback": _names}
    click.option("--id", "ids", metavar="ID", help="Only these voicemails, with commas between.", **several)(call)
    click.option("--mailbox", "mailboxes", metavar="NAME", help="Only these mailboxes or numbers.", **several)(call)
    click.option("--until", metavar="TIME", callback=_time, help="Default: now.")(call)
    return click.option("--since", metavar="TIME", callback=_time, help="Such as 90m, 02:30 or 2027-01-04T02:30Z.")(
        call
    )


stage_option = click.option(
    "--from",
    "stage",
    type=click.Choice(list(STAGES)),
    default="chunking",
    metavar="STAGE",
    help=f"The first stage to run again: {', '.join(STAGES)}. Default: chunking, which starts from the audio.",
)
yes_option = click.option("--yes", is_flag=True, help="Do not ask before anyone is texted.")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to do with a replay's results."""

    as_json: bool = False
    send: bool = False
    even_delivered: bool = False
    yes: bool = False
    changed: tuple[str, ...] = ()
    """The names of the settings that the command line gave."""

    def profile(self, settings: Settings) -> dict[str, Any]:
        """A profile travels with its voicemail, so only the command line overrules it."""
        names = [name.removeprefix("profile.") for name in self.changed if name.startswith("profile.")]
        return {name: getattr(settings.profile, name) for name in names}

    def check_reach(self, first_stage: str) -> None:
        """Refuse a replay that would report no change only because the stage in question does not run."""
        order = list(STAGES)
        for name in self.changed:
            last = next((stage for start, stage in _LAST_STAGE.items() if name.startswith(start)), order[-1])
            if order.index(first_stage) > order.index(last):
                raise SettingsError(f"{name} has no effect from {first_stage} on: it acts no later than {last}.")


def given_settings() -> tuple[str, ...]:
    """The names of the settings that this command line gave by --set, --engine or --model."""
    given = click.get_current_context().params
    flags = [f"recognition.{name}" for name in ("engine", "model") if given.get(f"recognition_{name}")]
    return (*(assignment.partition("=")[0] for assignment in given["assignments"]), *flags)


def request_options(command: Command) -> Command:
    """Add --json, --send, --even-delivered and --yes, as one `request` argument."""

    @functools.wraps(command)
    def call(*, as_json: bool, send: bool, even_delivered: bool, yes: bool, **others: Any) -> Any:
        if even_delivered and not send:
            raise click.UsageError("--even-delivered needs --send.")
        request = Request(as_json=as_json, send=send, even_delivered=even_delivered, yes=yes, changed=given_settings())
        return command(request=request, **others)

    yes_option(call)
    click.option("--even-delivered", is_flag=True, help="With --send: also repeat texts that have arrived.")(call)
    click.option("--send", is_flag=True, help="Text the results that were never delivered. Says how many first.")(call)
    return json_option(call)
