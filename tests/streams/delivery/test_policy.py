"""What a profile holds back, and until when."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from schemas.notification import Labels
from schemas.profile import Profile
from schemas.speech import Speech, Word
from streams.delivery.policy import not_before, withheld_because
from tests.support.smsc import pdus

ZONE = ZoneInfo("America/Chicago")
NIGHT = {"quiet_hours": "22:00-07:00"}
HIGH, LOW, SPAM = {"priority": "high"}, {"priority": "low"}, {"priority": "low", "spam": True}


def message(choices, labels):
    made = pdus(profile=Profile(time_zone=ZONE.key, **choices))
    return replace(made, labels=Labels(**{"category": "family"} | labels))


def at(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=ZONE).timestamp()


@pytest.mark.parametrize(
    ("choices", "labels", "now", "leaves"),
    [
        ({}, SPAM, "01-04 03:00", "01-04 03:00"),
        (NIGHT, {}, "01-04 21:59", "01-04 21:59"),
        (NIGHT, {}, "01-04 22:00", "01-05 07:00"),
        (NIGHT, {}, "01-05 06:59", "01-05 07:00"),
        (NIGHT, {}, "01-05 07:00", "01-05 07:00"),
        (NIGHT, {}, "03-13 23:00", "03-14 07:00"),
        (NIGHT, {}, "11-06 23:00", "11-07 07:00"),
        ({"quiet_hours": "22:00-02:30"}, {}, "03-13 23:00", "03-14 03:30"),
        ({"quiet_hours": "09:00-17:00"}, {}, "01-04 12:00", "01-04 17:00"),
        (NIGHT, HIGH, "01-04 23:00", "01-04 23:00"),
        (NIGHT, HIGH | {"spam": True}, "01-04 23:00", "01-05 07:00"),
        (NIGHT | {"wake_for_high": False}, HIGH, "01-04 23:00", "01-05 07:00"),
        ({"priorities": "high, medium"}, {}, "01-04 09:00", "01-04 09:00"),
        ({"priorities": "high, medium"}, LOW, "01-04 09:00", "01-04 18:00"),
        ({"priorities": "high"}, LOW, "01-04 19:00", "01-05 18:00"),
        ({"priorities": "high"}, {"category": None}, "01-04 09:00", "01-04 09:00"),
        ({"categories": "business"}, {}, "01-04 09:00", "01-04 18:00"),
        ({"categories": "business,Family"}, {}, "01-04 09:00", "01-04 09:00"),
        ({"spam": "hold", "others_at": "23:00"} | NIGHT, SPAM, "01-04 09:00", "01-05 07:00"),
    ],
)
def test_when_a_message_leaves(choices, labels, now, leaves):
    assert withheld_because(message(choices, labels)) is None
    assert not_before(message(choices, labels), at(now)) == at(leaves)


@pytest.mark.parametrize(
    ("choices", "labels", "reason"),
    [
        ({"opt_out": True}, HIGH, "opted_out"),
        ({"spam": "withhold"}, SPAM, "spam"),
        ({"spam": "withhold"}, LOW, None),
        ({"priorities": "high", "others_at": "never"}, LOW, "not_wanted"),
        ({"priorities": "high", "others_at": "never"}, HIGH, None),
        ({"priorities": "high", "others_at": "never"}, {"category": None}, None),
    ],
)
def test_what_is_withheld(choices, labels, reason):
    assert withheld_because(message(choices, labels)) == reason


CLOCKS = st.times().map(lambda clock: f"{clock:%H:%M}")


@given(CLOCKS, CLOCKS, st.sampled_from(["03-13 12:00", "11-06 12:00"]), st.floats(0, 86_400))
def test_quiet_hours_end_within_a_day_even_when_the_clocks_change(start, end, day, later):
    now = at(day) + later
    assert now <= not_before(message({"quiet_hours": f"{start}-{end}"}, {}), now) <= now + 25 * 3600


@pytest.mark.parametrize(
    ("language", "priorities", "leaves"),
    [
        ("en", {"high": 0.01}, "01-04 23:00"),
        ("pl", {"high": 0.01}, "01-04 23:00"),
        ("es", {}, "01-04 23:00"),
        ("es", {"high": 0.2}, "01-04 23:00"),
        ("es", {"high": 0.01}, "01-05 07:00"),
    ],
)
def test_another_language_waits_out_quiet_hours_only_if_judged_routine(language, priorities, leaves):
    foreign = message(NIGHT | {"language": language}, {"category": None, "priorities": priorities})
    foreign = replace(foreign, speech=Speech(status="ok", duration=2, words=[Word("Ven.", 0, 1, 1)]))
    assert not_before(foreign, at("01-04 23:00")) == at(leaves)
