from types import SimpleNamespace

import pytest

from benchmarks.names import LINES, MANY_LINES, doubt_of, is_put_in, vocabularies, words_in
from benchmarks.spoken_names import scripts


def test_nothing_that_is_fitted_on_has_a_held_out_name():
    held_out = {word for row in scripts("held-out") for word in words_in(row["full_name"])}
    fitted = [row for part in ("tuning", "greetings", "mentions") for row in scripts(part)]
    assert len(held_out) == 400
    assert held_out.isdisjoint(word for row in fitted for word in words_in(row["full_name"]))


def test_the_lists_have_their_sizes_and_the_strangers_hold_no_caller():
    lists = vocabularies("held-out")
    assert [len(set(lines)) for lines in lists.values()] == [0, *[LINES] * 4, MANY_LINES]
    callers = {row["name"] for row in scripts("held-out")}
    assert callers <= set(lists["callers"])
    assert callers.isdisjoint(" ".join(lists["strangers_in_full"]).split())


@pytest.mark.parametrize(
    ("sms", "caller", "shown"),
    [
        ("Marta Król: the van is in.", "Marta Król", "right"),
        ("Marta Krol(?): the van is in.", "Marta Krol", "right_marked"),
        ("Martha Krol: the van is in at 3(?)", "Martha Krol", "wrong"),
        ("Martha Crawl(?): the van is in.", "Martha Crawl", "wrong_marked"),
        ("The van is in.", "", "nobody"),
    ],
)
def test_how_an_sms_shows_its_caller(sms, caller, shown):
    gist = SimpleNamespace(caller=SimpleNamespace(text=caller) if caller else None)
    assert doubt_of(SimpleNamespace(sms=SimpleNamespace(text=sms), gist=gist), "Marta Krol") == shown


def test_one_word_of_a_line_counts_as_put_in_unless_it_was_said_or_heard_anyway():
    assert is_put_in(["Adam Fletcher"], "It's Vadim.", "It's Madam.", "It's Adam.")
    assert not is_put_in(["Adam Fletcher"], "It's Vadim.", "It's Adam.", "It's Adam.")
    assert not is_put_in(["Adam Fletcher"], "It's Adam.", "It's Madam.", "It's Adam.")
