import re
import time
from datetime import UTC, datetime

import click
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from gistline.cli import cli
from gistline.replay.cli.options import parse_time, selection_options
from gistline.replay.cli.wording import local_time, word_diff
from gistline.terminal.options import with_settings
from tests.support.samples import voicemail

NOW = datetime(2027, 1, 4, 8, tzinfo=UTC).timestamp()  # 03:00 in New York.


@pytest.fixture
def _new_york():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("_new_york")
@pytest.mark.parametrize(
    ("text", "hours_ago"),
    [
        ("now", 0),
        ("90m", 1.5),
        ("2h ago", 2),
        ("1d", 24),
        ("2:30", 0.5),
        ("23:00", 4),
        ("2027-01-04", 3),
        ("2027-01-04 02:00", 1),
        ("2027-01-04T02:00Z", 6),
    ],
)
def test_times_as_people_type_them(text, hours_ago):
    assert parse_time(text, NOW) == NOW - hours_ago * 3600


@pytest.mark.usefixtures("_new_york")
def test_a_printed_time_can_be_typed_back():
    assert parse_time(local_time(NOW - 77), NOW) == NOW - 77


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replay", "--since", "5"], "is not a time such as"),
        (["replay", "--since", "25:00"], "is not a time such as"),
        (["replay", "--since", "1h", "--until", "2h"], "earlier than --until"),
        (["replay", "--even-delivered"], "needs --send"),
        (["dead-letters", "retry", "--id", ""], "it is empty"),
        (["play", __file__, "--speed", "0"], "neither a number above 0 nor max"),
        (["play", __file__, "--cluster", "--engine", "hybrid"], "its workers have their own settings"),
    ],
)
def test_wrong_calls(arguments, message):
    result = CliRunner().invoke(cli, arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize("typed", ["Desk@Default", "other, desk", "+1 (202) 555-0100", "12025550100", "202-555-0100"])
def test_mailboxes_as_people_type_them(typed):
    command = click.command()(with_settings()(selection_options(lambda selection, settings: selection)))
    selection = command.main(["--mailbox", typed], standalone_mode=False)
    assert selection.holds(voicemail(mailbox="desk", recipient="+12025550100"))
    assert not selection.holds(voicemail(mailbox="", recipient="+12025550101"))


def test_a_diff_keeps_the_words_near_a_change():
    words = [f"w{number}" for number in range(40)]
    shown = click.unstyle(word_diff(" ".join(words), " ".join([*words[:20], "new", *words[21:]])))
    assert shown == "… w15 w16 w17 w18 w19 [-w20-] {+new+} w21 w22 w23 w24 w25 …"


@given(*[st.lists(st.sampled_from("abcd"), max_size=5)] * 2)
def test_both_texts_can_be_read_from_their_diff(before, after):
    shown = click.unstyle(word_diff(" ".join(before), " ".join(after)))
    assert re.sub(r"\{\+.*?\+\}|\[-|-\]", "", shown).split() == before
    assert re.sub(r"\[-.*?-\]|\{\+|\+\}", "", shown).split() == after
