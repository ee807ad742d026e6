"""Values are written in digits only where one reading is possible."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_to_num import text2num

from agents.summary.tokens import phrase
from tests.agents.summary.support import read_marked

UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
UNITS += "sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()


def written(text):
    return phrase(read_marked(text).tokens)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Come at quarter past three.", "Come at 3:15"),
        ("Come at quarter to one.", "Come at 12:45"),
        ("Come at seven oh five p.m. on the twelfth.", "Come at 7:05pm on the 12th"),
        ("It's forty-two dollars and ten cents, or five percent.", "It's $42.10, or 5%"),
        ("We're in room two twelve.", "We're in room 212"),
        ("We're at two fourteen Elm Street.", "We're at 214 Elm Street"),
        ("It's two hundred and fifty thousand dollars.", "It's $250,000"),
        ("It's between five hundred and a thousand dollars.", "It's between 500 and $1000"),
        ("It's between one hundred and two hundred people.", "It's between 100 and 200 people"),
        ("The rate is six point oh five percent.", "The rate is 6.05%"),
        ("I lost ten pounds.", "I lost 10 pounds"),
        ("The one I want is, um, the blue one.", "The one I want is the blue one"),
    ],
)
def test_a_value_with_one_reading_is_written_in_digits(said, expected):
    assert written(said) == expected


@pytest.mark.parametrize(
    "said",
    [
        "The rent is twelve fifty",
        "It's between fifteen hundred and two thousand dollars",
        "It's between two hundred and fifty thousand dollars",
        "It's four or five thousand dollars",
        "Bring two twenty dollar bills",
        "Bring twenty five dollar bills",
        "I booked two thirty minute sessions",
        "We need two thirty amp fuses",
        "It's two point five thousand dollars",
        "It's two million five hundred thousand dollars",
        "It's a few hundred and fifty",
        "It's five dollars fifty",
        "We're open twenty four seven",
        "It's two thirds of the way up",
        "It went up point five percent",
    ],
)
def test_a_value_in_doubt_keeps_the_callers_words(said):
    assert written(said) == said


def in_words(value, joint):
    for scale, name in ((1000, "thousand"), (100, "hundred")):
        if value >= scale:
            count, rest = divmod(value, scale)
            rest_words = f"{joint * (rest < 100)} {in_words(rest, joint)}" if rest else ""
            return f"{in_words(count, joint)} {name}{rest_words}"
    return UNITS[value] if value < 20 else TENS[value // 10 - 2] + (f" {UNITS[value % 10]}" if value % 10 else "")


def as_one_number(words):
    """By an outside parser, which also takes "hundred and two hundred" apart."""
    try:
        return {text2num(words, "en")}
    except ValueError:
        return set()


AMOUNTS = st.integers(2, 99) | st.builds(int.__mul__, st.integers(1, 99), st.sampled_from([10, 100, 1000]))


@settings(max_examples=600)
@given(
    AMOUNTS,
    AMOUNTS,
    st.sampled_from(["between {} and {}", "{} or {}", "from {} to {}", "{}, {}", "{} {}"]),
    st.sampled_from(["dollars", "dollar bills", "minute sessions", "percent", "boxes"]),
    st.sampled_from(["", " and"]),
)
def test_no_value_appears_that_no_reading_of_the_words_gives(first, second, pattern, unit, joint):
    said = in_words(first, joint), in_words(second, joint)
    readings = {first, second} | (as_one_number(" ".join(said)) if pattern == "{} {}" else set())
    words = pattern.format(*said).removeprefix("between ").split(" and ")  # It may be divided at any "and".
    halves = (" and ".join(part) for at in range(1, len(words)) for part in (words[:at], words[at:]))
    readings = readings.union(*map(as_one_number, halves))
    shown = written(f"We expect {pattern.format(*said)} {unit}.")
    assert {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*\d|\d", shown)} <= readings, shown
