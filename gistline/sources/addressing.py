"""Gives an arrival its recipient: the directory's subscriber, a number that came with it, or nobody."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from gistline.sources.arrival import Arrival
from gistline.subscribers.directory import Directory
from schemas.addresses import mailbox_name
from schemas.numbers import recipient_number, spellings
from schemas.profile import Profile
from schemas.voicemail import Voicemail, voicemail_id
from streams.admission.copies import Origin

NOBODY = "000"
"""The recipient in the envelope of a voicemail for a mailbox with no subscriber."""


class Addressed(NamedTuple):
    voicemail: Voicemail
    origin: Origin


def to_subscriber(arrival: Arrival, directory: Directory) -> Addressed | None:
    if not (found := directory.find(arrival.mailbox)):
        return None
    owner = f"mailbox {mailbox_name(arrival.mailbox)}"
    voicemail = arrival.envelope(found.number, found.profile, owner)
    return Addressed(structs.replace(voicemail, other_recipients=found.other_recipients), _origin(arrival, [owner]))


def to_number(arrival: Arrival, number: str, profile: Profile) -> Addressed:
    """Raises BadInputError if it is no number."""
    voicemail = arrival.envelope(recipient_number(number, profile.region), profile)
    return Addressed(voicemail, _origin(arrival, spellings(number, profile.region)))


def to_nobody(arrival: Arrival, profile: Profile) -> Addressed:
    """Its id is not the one that it gets once its mailbox is listed, so it can then be handed over again."""
    owner = f"unknown {mailbox_name(arrival.mailbox)}"
    voicemail = replace(arrival, caller="", caller_name="").envelope(NOBODY, profile, owner)
    return Addressed(voicemail, _origin(arrival, [owner]))


def _origin(arrival: Arrival, owners: Iterable[str]) -> Origin:
    keys = {arrival.key, arrival.former_key or arrival.key}
    return Origin(arrival.source, frozenset(voicemail_id(arrival.source, one, key) for one in owners for key in keys))
