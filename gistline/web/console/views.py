"""What the console shows of voicemails. Each query takes a ledger connection, and reads at most a page of entries."""

from collections.abc import Collection, Sequence
from typing import Any

from gistline.results.delivery import explain, explained_result
from schemas.state import State
from streams.delivery.outbox.reports import PartReport, parts_by_voicemail, parts_of
from streams.ledger import search
from streams.ledger.database import Connection
from streams.ledger.dead_letters import newest_failures
from streams.ledger.entries import Event, Standing, history, standings
from streams.ledger.replies import list_replies, opted_out_among
from streams.ledger.search import PAGE, Match, Place

View = dict[str, Any]
_REPLIES_BESIDE_A_VOICEMAIL = 5
_MATCHES = {Match.ADDRESSED: "addressed", Match.CALLER: "caller", Match.TEXT: "text"}


def list_voicemails(connection: Connection, query: str, states: Collection[State], before: Place | None) -> View:
    """A search looks among all voicemails, whatever their state."""
    page = search.search(connection, query, before) if query.strip() else search.recent(connection, states, before)
    found = _rows_by_id(connection, page.ids)
    rows = [
        found[place.id] | ({"match": _MATCHES[place.match]} if query.strip() else {})
        for place in page.places
        if place.id in found
    ]
    return {"rows": rows, "next": page.next}


def list_dead_letters(connection: Connection, before: int | None) -> View:
    letters = newest_failures(connection, before, PAGE + 1)
    found = _rows_by_id(connection, [letter.voicemail for letter in letters])
    rows = [
        found[letter.voicemail] | {"key": letter.number, "at": letter.at, "cause": letter.detail}
        for letter in letters[:PAGE]
        if letter.voicemail in found
    ]
    return {"rows": rows, "next": letters[PAGE - 1].number if len(letters) > PAGE else None}


def list_all_replies(connection: Connection, before: int | None) -> View:
    replies = list_replies(connection, before=before, most=PAGE + 1)
    return {"rows": replies[:PAGE], "next": replies[PAGE - 1].id if len(replies) > PAGE else None}


def read_voicemail(connection: Connection, id_: str) -> View | None:
    if not (standing := standings(connection, [id_]).get(id_)):
        return None
    number = standing.voicemail.recipient
    return detail_of(standing, history(connection, id_), parts_of(connection, id_)) | {
        "replies": list_replies(connection, sender=number, most=_REPLIES_BESIDE_A_VOICEMAIL),
        "stopped": bool(opted_out_among(connection, [number])),
    }


def _rows_by_id(connection: Connection, ids: list[str]) -> dict[str, View]:
    found, parts = standings(connection, ids), parts_by_voicemail(connection, ids)
    return {id_: row_of(standing, parts[id_]) for id_, standing in found.items()}


def row_of(standing: Standing, parts: Sequence[PartReport]) -> View:
    voicemail, result, why = standing.voicemail, standing.result, explain(standing, parts)
    heard_name = result and result.gist.caller_name
    return {
        "id": voicemail.id,
        "at": voicemail.accepted_at,
        "caller": heard_name
        or voicemail.contact
        or voicemail.caller_name
        or voicemail.caller_number
        or voicemail.label,
        "recipient": voicemail.recipient,
        "mailbox": voicemail.mailbox,
        "state": standing.state,
        "reason": why.reason if why else standing.reason,
        "why": why and why.detail,
        "held": bool(why and why.held_until),
        "notice": bool(result and result.speech.status == "failed"),
        "sms": result and result.sms.text,
    }


def detail_of(standing: Standing, happened: Sequence[Event], parts: Sequence[PartReport]) -> View:
    made = standing.result
    return row_of(standing, parts) | {
        "voicemail": standing.voicemail,
        "result": explained_result(standing, parts),
        "kept": made.kept if made else [],
        "timings": made.timings if made else {},
        "late_sms": made and made.late_sms,
        "story": happened,
        "parts": parts,
    }
