"""Finds voicemails by what was said, and by whom.

`texts` holds one short line for each, and a search scans those lines a slice at a time. A full-text index would be
quicker, but SQLite's keeps the words of an erased voicemail until it is next merged.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa

from schemas.sms import Pdus
from schemas.state import State
from streams.ledger.database import upsert
from streams.ledger.tables import texts, voicemails

PAGE = 50
SLICE = 100_000
_NUMBER = re.compile(r"[+(]*[0-9][0-9\s().\-‐-―]*")
_UNSEARCHED = re.compile("[\0\u0300-\u036f]")


class Place(NamedTuple):
    """A voicemail's place in time. A page that is asked for `before` a place holds only older ones."""

    accepted_at: float
    id: str


class Page(NamedTuple):
    ids: list[str]
    """Newest first."""
    next: Place | None
    """Where to go on from; None at the end. A search may return few ids, or none, and still not be at the end."""


def index_texts(connection: sa.Connection, results: Iterable[Pdus]) -> None:
    rows = [
        {"voicemail": pdus.voicemail.id, "accepted_at": pdus.voicemail.accepted_at, "text": _line(pdus)}
        for pdus in results
    ]
    if rows:
        insert = upsert(connection, texts)
        changes = {"text": insert.excluded.text}
        connection.execute(insert.on_conflict_do_update(index_elements=["voicemail"], set_=changes), rows)


def recent(connection: sa.Connection, states: Collection[State], before: Place | None) -> Page:
    """The newest voicemails in these states, or in any if none is named."""
    conditions = [voicemails.c.state == state for state in states] or [sa.true()]
    return _page([place for where in conditions for place in _newest(connection, voicemails.c.id, before, where)], None)


def search(connection: sa.Connection, query: str, before: Place | None) -> Page:
    """Those that hold every word of the query, in any case and with or without accents, or that it names exactly."""
    query = "".join(char if char.isprintable() else " " for char in query).strip()
    if found := _newest(connection, voicemails.c.id, before, voicemails.c.id == query):
        return _page(found, None)
    digits = re.sub("[^0-9]", "", query) if _NUMBER.fullmatch(query) else ""
    slice_end = _older(texts.c.voicemail, before).with_only_columns(texts.c.accepted_at).offset(SLICE).limit(1)
    floor = connection.execute(slice_end.order_by(texts.c.accepted_at.desc())).scalar()

    def holds(words: Iterable[str]) -> sa.ColumnElement[bool]:
        return sa.and_(sa.true(), *(texts.c.text.contains(word, autoescape=True) for word in words))

    said = holds([digits]) | holds([_fold(query)]) if digits else holds(_fold(query).split())
    found = _newest(connection, texts.c.voicemail, before, said, texts.c.accepted_at >= (floor or 0))
    # These also find voicemails that have no text yet, or never will.
    column, numbers = voicemails.c, [digits, f"+{digits}"] if digits else []
    for named in (column.mailbox == query, *(column.recipient == number for number in numbers)):
        found += _newest(connection, column.id, before, named, column.accepted_at >= (floor or 0))
    return _page(found, None if floor is None else Place(floor, ""))


def _older(id_: sa.Column[str], before: Place | None) -> sa.Select[float, str]:
    at = id_.table.c.accepted_at
    query = sa.select(at, id_)
    return query.where(at <= before.accepted_at, (at < before.accepted_at) | (id_ < before.id)) if before else query


def _newest(
    connection: sa.Connection, id_: sa.Column[str], before: Place | None, *conditions: sa.ColumnElement[bool]
) -> list[Place]:
    """One more than a page, which tells whether another follows."""
    query = _older(id_, before).where(*conditions).order_by(id_.table.c.accepted_at.desc(), id_.desc())
    return [Place(*row) for row in connection.execute(query.limit(PAGE + 1))]


def _page(found: list[Place], rest: Place | None) -> Page:
    places = sorted(set(found), reverse=True)
    return Page([place.id for place in places[:PAGE]], places[PAGE - 1] if len(places) > PAGE else rest)


def _line(pdus: Pdus) -> str:
    voicemail = pdus.voicemail
    numbers = [voicemail.recipient, voicemail.caller_number or "", *(phone.digits for phone in pdus.gist.phones)]
    names = [voicemail.id, voicemail.label, voicemail.mailbox, voicemail.caller_name or ""]
    labels = [pdus.labels.category or "", "spam" if pdus.labels.spam else ""]
    spoken = _fold(pdus.speech.text)
    written = [word for word in _fold(pdus.sms.text).split() if word not in spoken]
    digits = [re.sub("[^0-9]", "", number) for number in numbers]
    return " ".join([_fold(" ".join(names + labels)), *digits, spoken, *written])


def _fold(text: str) -> str:
    """Lower case, with no accents, and with none of the NULs that PostgreSQL's text cannot hold."""
    return _UNSEARCHED.sub("", unicodedata.normalize("NFKD", text.casefold().replace("’", "'")))
