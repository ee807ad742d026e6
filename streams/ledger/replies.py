"""Subscribers' replies, and the numbers that have opted out. `list_replies` is the query for showing them.

Replies expire and are erased with everything else. An opt-out must outlast both, so it is only a keyed hash.
"""

import time
from collections.abc import Collection

import msgspec
import sqlalchemy as sa

from streams.ledger.database import count, upsert
from streams.ledger.meta import keyed_hash, read_meta
from streams.ledger.outbox_tables import opt_outs, replies

_ANY_OPT_OUT = sa.select(sa.func.max(opt_outs.c.hash))


class StoredReply(msgspec.Struct, frozen=True):
    id: int
    at: float
    sender: str
    """Private, as is `text`."""
    text: str
    keyword: str
    """`stop`, `start`, `help`, `more`, or empty."""
    outcome: str
    """`answered`; or why not: `no_keyword`, `repeated`, `too_many`, `short_code`, `opted_out` or `told_by_provider`."""


def list_replies(
    connection: sa.Connection, *, sender: str = "", before: int | None = None, most: int = 50
) -> list[StoredReply]:
    """Newest first. `sender` is a number in international form. For the next page, `before` is the last one's id."""
    query = sa.select(replies).order_by(replies.c.id.desc()).limit(most)
    if sender:
        query = query.where(replies.c.sender == sender)
    if before is not None:
        query = query.where(replies.c.id < before)
    return [msgspec.convert(row, StoredReply, from_attributes=True) for row in connection.execute(query)]


def replies_since(connection: sa.Connection, sender: str, since: float) -> list[tuple[str, str]]:
    """The keyword and outcome of each."""
    query = sa.select(replies.c.keyword, replies.c.outcome).where(replies.c.sender == sender, replies.c.at > since)
    return [(keyword, outcome) for keyword, outcome in connection.execute(query)]


def store_reply(connection: sa.Connection, sender: str, text: str, keyword: str, outcome: str) -> int:
    row = {"at": time.time(), "sender": sender, "text": text, "keyword": keyword, "outcome": outcome}
    id_: int = connection.execute(sa.insert(replies).returning(replies.c.id), row).scalar_one()
    return id_


def opted_out_among(connection: sa.Connection, numbers: Collection[str]) -> set[str]:
    if not numbers or connection.scalar(_ANY_OPT_OUT) is None:
        return set()
    secret = read_meta(connection, "secret")
    hashes = {number: keyed_hash(secret, number) for number in numbers}
    found = set(connection.scalars(sa.select(opt_outs.c.hash).where(opt_outs.c.hash.in_(hashes.values()))))
    return {number for number, hash_ in hashes.items() if hash_ in found}


def set_opt_out(connection: sa.Connection, number: str, *, opted_out: bool) -> bool:
    """Returns whether that changed anything."""
    if bool(opted_out_among(connection, [number])) == opted_out:
        return False
    hash_ = keyed_hash(read_meta(connection, "secret"), number)
    if opted_out:
        connection.execute(upsert(connection, opt_outs).on_conflict_do_nothing(), {"hash": hash_, "at": time.time()})
    else:
        connection.execute(sa.delete(opt_outs).where(opt_outs.c.hash == hash_))
    count(connection, {"opt_out" if opted_out else "opt_in": 1})
    return True
