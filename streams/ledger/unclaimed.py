"""Voicemails for mailboxes that have no subscriber, kept for a while in case the directory is at fault."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from streams.ledger.database import count
from streams.ledger.tables import unclaimed, voicemails


class Unclaimed(NamedTuple):
    arrival: bytes
    """The source's description of it."""
    audio: bytes
    extension: str


def keep_unclaimed(connection: sa.Connection, id_: str, kept: Unclaimed) -> None:
    """`id_` is that of its withheld entry."""
    row = {"voicemail": id_, "kept_at": time.time(), **kept._asdict()}
    connection.execute(sa.insert(unclaimed), row)


def unclaimed_arrivals(connection: sa.Connection) -> dict[str, bytes]:
    """By id, oldest first."""
    query = sa.select(unclaimed.c.voicemail, unclaimed.c.arrival).order_by(unclaimed.c.kept_at)
    return {row.voicemail: row.arrival for row in connection.execute(query)}


def unclaimed_audio(connection: sa.Connection, id_: str) -> tuple[bytes, str] | None:
    query = sa.select(unclaimed.c.audio, unclaimed.c.extension).where(unclaimed.c.voicemail == id_)
    return (row.audio, row.extension) if (row := connection.execute(query).first()) else None


def mark_claimed(connection: sa.Connection, id_: str) -> None:
    """Its subscriber's entry has taken the place of the withheld one."""
    count(connection, {"claimed": connection.execute(sa.delete(voicemails).where(voicemails.c.id == id_)).rowcount})


def expire_unclaimed(connection: sa.Connection, horizon: float) -> None:
    """Delete the audio and the caller. The withheld entries stay."""
    connection.execute(sa.delete(unclaimed).where(unclaimed.c.kept_at < horizon))
