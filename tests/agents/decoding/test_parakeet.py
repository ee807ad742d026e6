"""The searches, and how two opinions become one."""

import dataclasses
import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.confidence.calibration import Calibration
from agents.decoding.parakeet.ctc import Ctc
from agents.decoding.parakeet.language import foreign_penalties
from agents.decoding.parakeet.numbers import settle_numbers
from agents.decoding.parakeet.pieces import Lexicon, Pieces, Reading
from agents.decoding.parakeet.recogniser import Parakeet
from agents.decoding.parakeet.transducer import Transducer
from agents.shared.spoken_numbers import spoken_digits
from schemas.profile import Profile
from tests.support.recognition import RATE, example, file_pieces, heard, spoken, text_of, through, wav


def scripted_transducer(pieces, logits):
    """Its joint network gives the same logits every time."""
    return Transducer(
        encoder=None,
        predictor=lambda token, state: [np.zeros((1, 1)), state],
        joint=lambda frame, prediction: [np.array([logits], np.float32)],
        pieces=Pieces(pieces),
    )


def test_a_search_that_sticks_on_a_frame_moves_on_with_one_token():
    steps = scripted_transducer(["▁two"], [9, 0, 9, 0]).search(np.zeros((5, 1)))
    assert [step.frame for step in steps] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("language", "word"), [("en", "▁da"), ("ru", "▁да"), ("sk", "▁dá"), ("ja", "▁да")])
def test_a_language_denies_the_letters_that_it_lacks(language, word):
    model = scripted_transducer(["▁да", "▁dá", "▁da"], [9, 8, 7, 0, 0, 9])
    [step] = model.search(np.zeros((1, 1)), foreign_penalties(model.pieces, language))
    assert model.pieces.texts[step.token] == word


@given(st.integers(0, 1000))
def test_ctc_readings_have_the_odds_that_counting_every_alignment_gives(seed):
    pieces = Pieces(["▁o", "h", "▁x"])
    chances = np.random.default_rng(seed).dirichlet(np.ones(4), 4)
    expected = Counter()
    for path in itertools.product(range(4), repeat=4):
        tokens = [token for token, _ in itertools.groupby(path) if token != pieces.blank]
        text = "".join(pieces.texts[token] for token in tokens)
        if text[:1] != "h" and set(text.split("▁")[1:]) <= {"o", "oh"}:
            expected[text.replace("▁", " ").strip()] += (chances[range(4), path] / chances.max(axis=1)).prod()
    readings = Ctc(None, pieces).readings(np.log(chances), 0, Lexicon(pieces, ["o", "oh"]))
    assert {text_of(reading.words): reading.odds for reading in readings} == pytest.approx(dict(expected))


class ScriptedRescorer:
    """Stands for the two models: each is a table from a reading to its odds."""

    def __init__(self, ctc, transducer=None):
        self.tables = ctc, transducer

    def ctc_readings(self, gap, allowed):
        return [Reading(heard(text), odds) for text, odds in self.tables[0].items()]

    def transducer_readings(self, gap, allowed):
        return [Reading(heard(text), odds) for text, odds in self.tables[1].items()]


def settle(text, *tables):
    words = settle_numbers(heard(text, posterior=0), ScriptedRescorer(*tables), "US")
    return text_of(words), any(Calibration(9, {}).word(word).doubtful for word in words)


SIX, SEVEN = "four one two six eight four", "four one two two six eight four"


def test_an_agreed_number_is_kept_as_written_and_sure():
    assert settle("Call 412-2684, please.", {SEVEN: 0.95, SIX: 0.05}) == ("Call 412-2684, please.", False)


def test_a_dropped_digit_is_put_back():
    assert settle(f"Call {SIX}. Bye", {SEVEN: 1}, {SEVEN: 0.7, SIX: 0.3}) == (f"Call {SEVEN}. Bye", False)


def test_a_number_that_the_models_dispute_is_doubtful():
    other = SEVEN.replace("six", "nine")
    assert settle(SEVEN, {other: 0.9, SEVEN: 0.1}, {other: 0.3, SEVEN: 0.7})[1]


def test_the_numbering_plan_breaks_a_tie_but_never_overrules_the_sound():
    assert settle(SIX, {SIX: 0.5, SEVEN: 0.5}, {SIX: 0.5, SEVEN: 0.5}) == (SEVEN, True)
    assert settle(SIX, {SIX: 0.97, SEVEN: 0.03})[0] == SIX


def test_a_number_stays_when_the_ctc_model_hears_none():
    assert settle("Call 412-2684", {"four": 1e-20}) == ("Call 412-2684", False)


@pytest.mark.parametrize("skipped", [slice(30, None), slice(None)])
def test_speech_that_the_transducer_skips_is_heard_by_the_ctc_model(stages, skipped):
    real = stages[2]._recognise

    class Skipping(Transducer):
        def search(self, frames, penalties=None):
            return [step for step in super().search(frames) if step.frame not in range(len(frames))[skipped]]

    parts = {field.name: getattr(real._pruned, field.name) for field in dataclasses.fields(Transducer)}
    features, _ = through(file_pieces(wav(example("boiler")[-9 * RATE :])), *stages[:2])
    assert spoken_digits(text_of(Parakeet(Skipping(**parts), real._full, real._ctc)(features))).endswith("3125550186")


@pytest.mark.parametrize(
    ("language", "voice", "text", "asked"),
    [
        ("en", "en-us", "Please call me back in the morning.", ["pruned"]),
        ("de", "en-us", "Please call me back in the morning.", ["full"]),
        ("en", "es", "Hola, buenos días. Por favor, llámame mañana por la tarde.", ["pruned", "full"]),
    ],
)
def test_only_english_to_an_english_mailbox_is_left_to_the_pruned_model(stages, language, voice, text, asked):
    real, calls = stages[2]._recognise, []

    def noting(name, model):
        return dataclasses.replace(model, encoder=lambda mel: calls.append(name) or model.encoder(mel=mel))

    features, _ = through(file_pieces(wav(spoken(text, voice)), profile=Profile(language=language)), *stages[:2])
    assert Parakeet(noting("pruned", real._pruned), noting("full", real._full), real._ctc)(features)
    assert calls == asked
