"""One voicemail's history, from the ledger."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

import msgspec

from gistline.results.delivery import explained_result
from gistline.settings import existing_ledgers
from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from streams.delivery.outbox.reports import parts_of
from streams.ledger.database import Connection
from streams.ledger.entries import history, ids_starting_with, standings
from streams.ledger.migrations import open_ledger

History = dict[str, Any]


def read_history(settings: Settings, start: str) -> History:
    """The result record with `events` and `parts`, from the service's ledger or from that of `gistline run`."""
    if not re.fullmatch(r"[0-9A-Za-z-]{4,64}", start):
        raise SettingsError("An id is letters and digits. Give at least its first four.")
    for url in existing_ledgers(settings):
        with closing(open_ledger(url)) as ledger:
            if found := ledger.call(_read, start):
                return found
    raise GistlineError(f"The ledger has no voicemail {start}. Entries expire after {settings.retention_days:g} days.")


def tell(found: History) -> Iterator[str]:
    """Lines for a person. They hold no text or number, so they can be pasted into a ticket."""
    reason = f" ({found['delivery_reason']})" if "delivery_reason" in found else ""
    yield f"{found['voicemail_id']}: {found['delivery']}{reason}"
    if "delivery_detail" in found:
        yield f"  {found['delivery_detail']}"
    for event in found["events"]:
        yield f"  {_time(event['at'])}  {event['event'].replace('_', ' ')}  {event['detail']}".rstrip()
    for part in found["parts"]:
        facts = [f"{part['state']} since {_time(part['changed_at'])}", f"attempts: {part['attempts']}"]
        facts += [f"{name}: {part[name]}" for name in ("route", "smsc_id", "error") if part[name]]
        which = f"part {part['position']}" if part["channel"] == "sms" else part["channel"]
        yield f"  {part['kind']}, {which}: {', '.join(facts)}"


def _read(connection: Connection, start: str) -> History | None:
    ids = ids_starting_with(connection, start, most=2)
    if not ids:
        return None
    if len(ids) > 1 and ids[0] != start:
        raise SettingsError(f"Several voicemails' ids begin with {start}. Give more of the id.")
    parts = parts_of(connection, ids[0])
    details = {"events": history(connection, ids[0]), "parts": parts}
    return {**explained_result(standings(connection, ids)[ids[0]], parts), **msgspec.to_builtins(details)}


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(" ", "milliseconds")
