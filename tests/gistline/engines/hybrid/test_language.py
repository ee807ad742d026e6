"""Spelling, pronunciations and the mixed language model."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from agents.decoding.hybrid.phones import PHONES
from agents.shared.ngrams import START, NgramModel
from gistline.engines.hybrid.training.language import mixture
from gistline.engines.hybrid.training.lexicon import cmu_dictionary, entry_pronunciations, guess, pronunciations
from gistline.engines.hybrid.training.spelling import sentences


def spoken(text):
    return " | ".join(map(" ".join, sentences(text)))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (
            "It’s Dr. Núñez. Call 415-555-0100!",
            "it's doctor nunez | call four one five five five five zero one zero zero",
        ),
        ("At 3:05 p.m. on the 22nd, or 12:00", "at three oh five p m on the twenty second or twelve"),
        (
            "$1,250.50 is 2.5% of 300",
            "one thousand two hundred fifty dollars fifty is two point five percent of three hundred",
        ),
        ("the 12th, 30th and room 407", "the twelfth thirtieth and room four zero seven"),
        ("[noise] 'well' <unk> twenty-one", "well twenty one"),
    ],
)
def test_text_becomes_the_words_that_are_said(written, said):
    assert spoken(written) == said


@given(st.text() | st.text("0123456789$:.,-' sthab"))
def test_any_text_gives_words_that_can_be_pronounced(text):
    for word in spoken(text).replace("|", "").split():
        assert all(pronunciations(word))


def names(phones):
    return " ".join(PHONES[phone] for phone in phones)


def test_variants_and_flaps():
    assert len(set(PHONES)) == 54
    assert set(map(names, pronunciations("either"))) == {"IY DH AXR", "AY AY2 DH AXR"}
    assert set(map(names, pronunciations("water"))) == {"W AO TCL T AXR", "W AO DX AXR"}
    assert ("DCL D IH DCL JH", "UW") in [tuple(map(names, way)) for way in entry_pronunciations("did_you")]


def test_missing_words_are_built_from_known_ones_and_spelling_rules():
    assert names(pronunciations("goodmorning")[0]) == names(pronunciations("good")[0] + pronunciations("morning")[0])
    known = dict(cmu_dictionary())
    hidden = {word: known.pop(word)[0] for word in [word for word in known if word.isalpha()][::400]}
    pairs = [
        [[sound.rstrip("012") for sound in way] for way in (guess(word, known), right)]
        for word, right in hidden.items()
    ]
    assert sum(Levenshtein.distance(*pair) for pair in pairs) / sum(map(len, hidden.values())) < 0.22


def chance(model, context, word):
    """By the shared model's own scorer, which sums over a sentence."""
    ids = np.array(model.vocabulary.ids([START, *context, word]))
    return np.exp(model.log_likelihoods(ids)[-1, 0] - model.log_likelihoods(ids[:-1])[-1, 0])


corpora = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), min_size=1, max_size=6)


@given(corpora, corpora, st.sampled_from([1, 50]))
def test_mixture_is_the_weighted_mean_where_seen_and_sums_to_one(first, second, ratio):
    mixed = mixture(first, second, 3, ratio)
    ours, theirs = (NgramModel.train(corpus, 3, vocabulary=mixed.vocabulary) for corpus in (first, second))
    for *context, word in (first[0], second[0]):
        mean = (ratio * chance(ours, context, word) + chance(theirs, context, word)) / (ratio + 1)
        assert chance(mixed, context, word) == pytest.approx(mean)
    for context in ([], first[0], ["a", "b"]):
        assert sum(chance(mixed, context, word) for word in mixed.vocabulary.symbols[1:]) == pytest.approx(1)
