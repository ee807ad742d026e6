"""What the console shows of voicemails. Each query takes a ledger connection, and reads at most a page of entries."""

from collections.abc import Collection, Sequence
from typing import Any

from schemas.state import State
from streams.delivery.outbox.reports import PartReport, parts_of
from streams.ledger import search
from streams.ledger.database import Connection
from streams.ledger.dead_letters import newest_failures
from streams.ledger.entries import Event, Standing, history, standings
from streams.ledger.result_record import result_in_ledger
from streams.ledger.search import PAGE, Place

View = dict[str, Any]


def list_voicemails(connection: Connection, query: str, states: Collection[State], before: Place | None) -> View:
    """A search looks among all voicemails, whatever their state."""
    page = search.search(connection, query, before) if query.strip() else search.recent(connection, states, before)
    found = standings(connection, page.ids)
    return {"rows": [row_of(found[id_]) for id_ in page.ids if id_ in found], "next": page.next}


def list_dead_letters(connection: Connection, before: int | None) -> View:
    letters = newest_failures(connection, before, PAGE + 1)
    found = standings(connection, [letter.voicemail for letter in letters])
    rows = [
        row_of(found[letter.voicemail]) | {"at": letter.at, "cause": letter.detail}
        for letter in letters[:PAGE]
        if letter.voicemail in found
    ]
    return {"rows": rows, "next": letters[PAGE - 1].number if len(letters) > PAGE else None}


def read_voicemail(connection: Connection, id_: str) -> View | None:
    standing = standings(connection, [id_]).get(id_)
    return detail_of(standing, history(connection, id_), parts_of(connection, id_)) if standing else None


def row_of(standing: Standing) -> View:
    voicemail, result = standing.voicemail, standing.result
    heard_name = result and result.gist.caller_name
    return {
        "id": voicemail.id,
        "at": voicemail.accepted_at,
        "caller": heard_name or voicemail.caller_name or voicemail.caller_number or voicemail.label,
        "recipient": voicemail.recipient,
        "mailbox": voicemail.mailbox,
        "state": standing.state,
        "reason": standing.reason,
        "notice": bool(result and result.speech.status == "failed"),
        "sms": result and result.sms.text,
    }


def detail_of(standing: Standing, happened: Sequence[Event], parts: Sequence[PartReport]) -> View:
    made = standing.result
    return row_of(standing) | {
        "voicemail": standing.voicemail,
        "result": result_in_ledger(standing),
        "kept": made.kept if made else [],
        "timings": made.timings if made else {},
        "late_sms": made and made.late_sms,
        "story": happened,
        "parts": parts,
    }
