"""Lists voicemails, and finds them by their numbers, their mailbox or what was said."""

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

import sqlalchemy as sa

from schemas.addresses import mailbox_name
from schemas.state import State
from streams.ledger.search_terms import number_spellings, terms_of
from streams.ledger.tables import texts, voicemails

PAGE = 50
SLICE = 100_000

_Condition = sa.ColumnElement[bool]


class Match(IntEnum):
    """Why a voicemail was found. Results come in this order."""

    ADDRESSED = 0
    """The query is its id, its mailbox or its subscriber's number; or there is no query."""
    CALLER = 1
    TEXT = 2


class Place(NamedTuple):
    """A voicemail's place in a list. A page that is asked for `before` a place holds only those that follow it."""

    accepted_at: float
    id: str
    match: Match = Match.ADDRESSED


class Page(NamedTuple):
    places: list[Place]
    """The closest matches first, and then the newest."""
    next: Place | None
    """Where to go on from; None at the end. A search may return few, or none, and still not be at the end."""

    @property
    def ids(self) -> list[str]:
        return [place.id for place in self.places]


def recent(connection: sa.Connection, states: Collection[State], before: Place | None) -> Page:
    """The newest voicemails in these states, or in any if none is named."""
    conditions = [voicemails.c.state == state for state in states] or [sa.true()]
    return _page([place for where in conditions for place in _newest(connection, Match.ADDRESSED, before, where)], None)


def search(connection: sa.Connection, query: str, before: Place | None) -> Page:
    """Exact matches come from indexes, at once. Then the lines of `texts` are scanned, a slice to a page."""
    query = "".join(char if char.isprintable() else " " for char in query).strip()
    if found := _newest(connection, Match.ADDRESSED, before, voicemails.c.id == query):
        return _page(found, None)
    numbers = number_spellings(query)
    addressed = [
        *_equal_to_any(connection, voicemails.c.mailbox, {query, mailbox_name(query), *numbers} - {""}),
        *_equal_to_any(connection, voicemails.c.recipient, {*numbers, *(f"+{number}" for number in numbers)}),
    ]
    callers = _equal_to_any(connection, texts.c.caller, numbers)
    for match, conditions, closer in [(Match.ADDRESSED, addressed, []), (Match.CALLER, callers, addressed)]:
        found += [place for where in conditions for place in _newest(connection, match, before, where, *_not(closer))]
    if len(set(found)) > PAGE:
        return _page(found, None)

    slice_end = _following(Match.TEXT, before).with_only_columns(texts.c.accepted_at).offset(SLICE).limit(1)
    floor = connection.execute(slice_end.order_by(texts.c.accepted_at.desc())).scalar()
    held = [sa.or_(*(texts.c.text.contains(one, autoescape=True) for one in term)) for term in terms_of(query)]
    in_slice = texts.c.accepted_at >= (floor or 0)
    found += _newest(connection, Match.TEXT, before, in_slice, *held, *_not(addressed + callers))
    return _page(found, None if floor is None else Place(floor, "", Match.TEXT))


def _equal_to_any(connection: sa.Connection, column: sa.Column[str], values: set[str]) -> list[_Condition]:
    """One condition for each value that the ledger has. With just one value, an index gives the rows in order."""
    present = connection.execute(sa.select(column).where(column.in_(values)).distinct()).scalars()
    return [column == value for value in present]


def _not(conditions: list[_Condition]) -> list[_Condition]:
    """For a query on `texts`: leave out the voicemails that meet any of these."""
    own_entry = voicemails.c.id == texts.c.voicemail
    return [~sa.exists().where(own_entry, sa.or_(*conditions)).correlate(texts)] if conditions else []


def _id_column(match: Match) -> sa.Column[str]:
    return voicemails.c.id if match is Match.ADDRESSED else texts.c.voicemail


def _following(match: Match, before: Place | None) -> sa.Select[float, str]:
    id_ = _id_column(match)
    at = id_.table.c.accepted_at
    query = sa.select(at, id_)
    if before is None or before.match < match:
        return query
    return query.where(at <= before.accepted_at, (at < before.accepted_at) | (id_ < before.id))


def _newest(connection: sa.Connection, match: Match, before: Place | None, *conditions: _Condition) -> list[Place]:
    """One more than a page, which tells whether another follows."""
    if before and before.match > match:
        return []
    id_ = _id_column(match)
    query = _following(match, before).where(*conditions).order_by(id_.table.c.accepted_at.desc(), id_.desc())
    return [Place(at, found, match) for at, found in connection.execute(query.limit(PAGE + 1))]


def _page(found: list[Place], rest: Place | None) -> Page:
    places = sorted(set(found), key=lambda place: (-place.match, place), reverse=True)
    return Page(places[:PAGE], places[PAGE - 1] if len(places) > PAGE else rest)
