"""Finding voicemails in the ledger, on SQLite and PostgreSQL."""

import time

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from schemas.speech import Speech, Word
from schemas.state import State
from streams.ledger import search
from streams.ledger.entries import open_entries
from streams.ledger.erasure import erase
from streams.ledger.search_index import index_voicemails, reindex
from streams.ledger.tables import texts, voicemails
from tests.support.samples import voicemail
from tests.support.smsc import pdus

DAY = 86_400


def store(connection, said, **envelope):
    """With nothing said, the voicemail has no text yet."""
    open_entries(connection, [of := voicemail(**envelope)], DAY)
    if said:
        speech = Speech(status="ok", duration=1, words=[Word(word, 0, 1, 1) for word in said.split()])
        index_voicemails(connection, [(of, replace(pdus("Call 9:30", of=of), speech=speech))])


def every_page(find):
    ids, before = [], None
    while True:
        page = find(before)
        ids += page.ids
        if not (before := page.next):
            return ids


def test_a_query_finds_what_an_operator_would_type(ledger):
    ledger.call(store, "It's Zoë, the rent is 100% paid", id="zoe", caller_number="+1 (312) 555-0147", mailbox="201")
    ledger.call(store, "The boiler is mended", id="martin", caller_name="LAKESIDE\0", recipient="+447700900123")
    ledger.call(store, "", id="pending", mailbox="Sales", recipient="+12025550177")
    for query, expected in {
        "zoe": ["zoe"],
        "  ZOË   rent ": ["zoe"],
        "it’s": ["zoe"],
        "rent boiler": [],
        "%": ["zoe"],
        "r_nt": [],
        "312-555-0147": ["zoe"],
        "555 0147": ["zoe"],
        "+44 7700 900123": ["martin"],
        "lakeside": ["martin"],
        "9:30": ["martin", "zoe"],
        "pending": ["pending"],
        "Sales": ["pending"],
        "+1 (202) 555-0177": ["pending"],
        "(202) 555-0177": ["pending"],
        "555-0177": ["pending"],
        "201@default": ["zoe"],
        "07700 900123": ["martin"],
        "011 44 (0)7700 900123": ["martin"],
        "+33 7700 900123": [],
        '"the-boiler"': ["martin"],
        "Medium  priority": ["martin", "zoe"],
        "'; --\0": [],
    }.items():
        assert ledger.call(search.search, query, None).ids == expected, query


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from(["apple", "pear", ""])), max_size=14))
def test_pages_and_slices_give_each_match_once_and_in_order(ledger, entries):
    def check(connection):
        connection.execute(sa.delete(voicemails))
        now = int(time.time())
        for number, (age, said) in enumerate(entries):
            store(connection, said, id=f"v{number:02}", accepted_at=now - age, mailbox="" if said else "apple")
        newest_first = sorted(((-age, f"v{n:02}", said) for n, (age, said) in enumerate(entries)), reverse=True)
        apples = [id_ for _, id_, said in newest_first if said != "pear"]
        closest_first = [id_ for wanted in ("", "apple") for _, id_, said in newest_first if said == wanted]
        assert every_page(lambda before: search.search(connection, "apple", before)) == closest_first
        connection.execute(sa.update(voicemails).where(voicemails.c.id.in_(apples)).values(state=State.FAILED))
        assert every_page(lambda before: search.recent(connection, [State.FAILED], before)) == apples
        for states in ([], [State.FAILED, State.ACCEPTED]):
            found = every_page(lambda before, states=states: search.recent(connection, states, before))
            assert found == [id_ for _, id_, _ in newest_first]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "PAGE", 2)
        patch.setattr(search, "SLICE", 3)
        ledger.call(check)


def test_calls_to_a_number_come_before_calls_from_it_and_mentions_and_each_comes_once(ledger, monkeypatch):
    monkeypatch.setattr(search, "PAGE", 1)
    ledger.call(store, "ring 2025550177", id="to", recipient="+12025550177", caller_number="2025550177")
    ledger.call(store, "", id="from", caller_number="1-202-555-0177")
    ledger.call(store, "ring 2025550177", id="mention")
    assert every_page(lambda before: ledger.call(search.search, "202.555.0177", before)) == ["to", "from", "mention"]


def test_an_upgrade_makes_entries_with_no_text_searchable(ledger):
    ledger.call(store, "", id="old", caller_number="+12025550177")
    ledger.call(lambda connection: connection.execute(sa.delete(texts)))
    ledger.call(reindex)
    assert [place[1:] for place in ledger.call(search.search, "2025550177", None).places] == [
        ("old", search.Match.CALLER)
    ]


def test_erasing_a_subscriber_leaves_no_searchable_text(ledger):
    ledger.call(store, "a secret", recipient="+12025550177")
    ledger.call(erase, "+12025550177")
    assert ledger.call(lambda connection: connection.execute(sa.select(texts)).all()) == []
