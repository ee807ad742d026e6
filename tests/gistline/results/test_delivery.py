"""Why an SMS has not arrived. The console's tests have the cases that a whole service brings about."""

import pytest
from msgspec.structs import replace

from gistline.results.delivery import explain
from schemas.notification import Labels
from schemas.profile import Profile
from schemas.state import State
from streams.delivery.outbox.reports import PartReport
from streams.ledger.entries import Standing
from streams.ledger.outbox_tables import TRANSCRIPT, PartState
from tests.support.smsc import pdus


def part(state, **changes):
    usual = dict.fromkeys(PartReport.__struct_fields__) | {"kind": "text", "state": PartState(state), "changed_at": 9}
    return PartReport(**usual | changes)


def explained(state, *parts, spam="label"):
    made = replace(pdus(profile=Profile(spam=spam)), labels=Labels(spam=True))
    return explain(Standing(made.voicemail, State(state), None, made), parts)


@pytest.mark.parametrize(
    ("state", "parts", "reason", "words"),
    [
        ("sent", [part("sent", taken_at=9)], None, "no receipt will say"),
        ("sent", [part("sent", taken_at=5)], "no_receipt", "handset may be off"),
        ("queued", [part("accepted", taken_at=9)], None, "no receipt has come yet"),
        ("queued", [part("deferred", error="no credit")], None, "last try failed: no credit."),
        ("queued", [part("ready"), part("failed", kind=TRANSCRIPT, error="other")], None, "waits for the SMSC"),
        ("queued", [part("submitting", kind="notice"), part("held", due_at=12)], None, "behind an earlier SMS"),
    ],
)
def test_the_latest_message_of_its_own_explains_a_voicemail(state, parts, reason, words):
    found = explained(state, *parts)
    assert (found.reason, words in found.detail) == (reason, True), found


def test_held_spam_is_named_as_such():
    found = explained("queued", part("held", due_at=18 * 3600), spam="hold")
    assert (found.reason, found.held_until.isoformat()) == ("spam", "1970-01-01T18:00:00+00:00")
