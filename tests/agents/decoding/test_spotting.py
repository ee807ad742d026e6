"""A vocabulary, a contact and the subscriber's name: what they change in the words, and what they leave alone."""

import dataclasses
import functools
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from agents.decoding.parakeet import recogniser
from agents.decoding.parakeet.forced import force
from agents.decoding.parakeet.pieces import Pieces
from agents.decoding.parakeet.sounds import keys_of, likeness
from agents.decoding.parakeet.spotting import spot
from agents.decoding.parakeet.transducer import Place, Transducer
from agents.decoding.parakeet.vocabulary import Vocabulary
from benchmarks.spoken_names import lines_of
from tests.support.recognition import RATE, example, file_pieces, text_of, through, wav
from tests.support.samples import voicemail


@pytest.fixture(scope="module")
def decoded(stages):
    """An example's first seconds, as the search leaves them."""

    @functools.cache
    def first_window(name):
        with mock.patch.object(recogniser, "spot", wraps=spot) as spy:
            through(file_pieces(wav(example(name)[: 9 * RATE])), *stages[:3])
        return spy.call_args_list[0].args[0]

    return first_window


def changes(decoded, *lines, **about):
    """The words that are new."""
    old = text_of(decoded.words).split()
    new = text_of(spot(decoded, Vocabulary(lines), voicemail(**about))).split()
    assert len(new) == len(old)
    return " ".join(word for word, before in zip(new, old, strict=True) if word != before)


@pytest.mark.parametrize(
    ("name", "line", "new"),
    [
        ("boiler", "Martyn", "Martyn"),
        ("boiler", "Martyn Hale", "Martyn"),
        ("boiler", "Martín", "Martín"),
        ("boiler", "LakeSide Heating", "LakeSide"),
        ("boiler", "Laikeside Heating", "Laikeside"),
        ("school", "Mapel Street School", "Mapel"),
    ],
)
def test_what_sounds_like_a_line_is_written_as_listed(decoded, name, line, new):
    assert changes(decoded(name), line, "Priya Raghavan") == new


@pytest.mark.parametrize("name", ["boiler", "school"])
def test_a_list_of_other_people_changes_nothing(decoded, name):
    others = [line for line in lines_of("callers") if line != "Maarten Visser"]
    assert changes(decoded(name), *others, "Boiler House", "BOILER", "Abóut", "Will Calling", "Look") == ""


def test_half_of_a_name_is_replaced_more_readily_if_the_other_half_is_listed(decoded):
    assert changes(decoded("boiler"), "Laikeside") == ""
    assert changes(decoded("boiler"), "Laikeside", "Heating") == "Laikeside"


def test_a_contact_is_favoured_in_its_own_message_only(decoded):
    boiler = decoded("boiler")
    assert changes(boiler, contact="MARTEN VISSER") == "Marten"
    assert changes(boiler) == ""
    assert changes(boiler, contact="Marten Visser", withheld=True) == ""


def test_a_caller_who_is_plainly_someone_else_keeps_their_name(decoded):
    assert changes(decoded("boiler"), contact="Helen Whitaker", subscriber_name="Oscar Pembroke") == ""


def test_the_subscribers_name_is_favoured(decoded):
    assert changes(decoded("boiler"), subscriber_name="Martyn Hale") == "Martyn"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=12) | st.text("Martin Lkesd'.-&3", max_size=20), max_size=5), st.text(max_size=9))
def test_any_list_leaves_the_words_in_order_and_the_rest_of_the_message_alone(decoded, lines, contact):
    boiler = decoded("boiler")
    words = spot(boiler, Vocabulary([*lines, "Martyn"]), voicemail(contact=contact))
    assert [word.start for word in words] == sorted(word.start for word in words)
    assert all(word.text and word.start <= word.end for word in words)
    assert "calling about the boiler" in text_of(words)


def test_no_word_of_a_number_may_be_taken_for_a_name(decoded):
    boiler = decoded("boiler")
    texts = ["ring", "four", "nine", "or", "7", "and"]
    words = [replace(boiler.words[0], text=text, evidence={"entropy": 2}) for text in [*texts, "then", "nine"]]
    suspects = dataclasses.replace(boiler, words=words).suspects
    assert {at for span in suspects for at in span} == {0, 3, 5, 6, 7}


@pytest.mark.parametrize(
    ("text", "line", "found"),
    [
        ("at the front desk, now", "Front Desk", "front desk,"),
        ("it is Jose's car", "José", "Jose's"),
        ("see Dr. Okafor today", "Dr Okafor", "Dr. Okafor"),
        ("from Baxter and Sons.", "Baxter & Sons", "Baxter and Sons."),
        ("at the front. Desk two", "Front Desk", ""),
        ("it is already here", "Al Ready", ""),
    ],
)
def test_an_entry_is_spelt_only_by_the_same_words_in_one_clause(text, line, found):
    words = text.split()
    spans = [span for span, entry in Vocabulary([line]).spelt(words) if not entry.part]
    assert " ".join(words[at] for span in spans for at in span) == found


@pytest.mark.parametrize(
    ("heard", "name"), [("Philipper", "Philippa"), ("wolf dying", "Wolfgang"), ("Jaunty", "Jonty")]
)
def test_a_misheard_name_is_among_the_nearest(heard, name):
    [nearest] = Vocabulary(lines_of("callers")).nearest(keys_of([heard]))
    assert name in [entry.text for entry in nearest]


def test_spellings_of_one_name_have_the_same_sounds():
    assert likeness(*keys_of(["Catherine", "Katherin"]))[1:] == [1, 1]
    assert likeness(*keys_of(["Łukasz", "lukasz"])) == [1, 1, 1]


@given(st.lists(st.text(st.characters(exclude_characters="\n"), max_size=8), max_size=5))
def test_a_text_has_the_same_keys_in_any_company(texts):
    assert keys_of(texts) == [keys_of([text])[0] for text in texts]


def test_a_text_is_encoded_as_the_model_writes_it(decoded):
    boiler = decoded("boiler")
    assert boiler.model.pieces.encode(text_of(boiler.words[:12])) == [
        step.token for step in boiler.steps[: boiler.runs[11].stop]
    ]


@given(st.integers(0, 1000))
def test_a_forced_text_has_the_chance_that_counting_every_timing_gives(seed):
    """Three pieces and the blank, then five durations. The last token moves each one's logit."""
    frames = np.random.default_rng(seed).normal(0, 0.2, (4, 9)).astype(np.float32)
    model = Transducer(
        encoder=None,
        predictor=lambda token, state: [np.eye(9, dtype=np.float32)[token], state],
        joint=lambda frame, prediction: [frame + prediction],
        pieces=Pieces(["▁A", "n", "a"]),
    )

    def chance(frame, last, tokens):
        if not tokens or frame >= len(frames):
            return float(not tokens)
        by_token, by_duration = (one / one.sum() for one in np.split(np.exp(frames[frame] + np.eye(9)[last]), [4]))
        return sum(
            share * by_token[tokens[0]] * chance(frame + duration, tokens[0], tokens[1:])
            + share * by_token[3] * chance(frame + max(duration, 1), last, tokens)
            for duration, share in enumerate(by_duration)
        )

    forced = force(model, frames, Place(0, *model.start()), 0, [0, 1, 2])
    assert sum(forced.heard) == pytest.approx(math.log(chance(0, 3, [0, 1, 2])), abs=1e-3)
