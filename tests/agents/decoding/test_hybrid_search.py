"""The search, alignment and confidence, on made-up posteriors."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.decoding.hybrid.acoustics import Acoustics, in_context, log_softmax
from agents.decoding.hybrid.alignment import Script
from agents.decoding.hybrid.phones import PHONES, SHORTEST, SILENCE
from agents.decoding.hybrid.recogniser import Recogniser
from agents.decoding.hybrid.search import Weights
from gistline.engines.hybrid.training.compiler import compile_graph
from gistline.engines.hybrid.training.language import mixture, with_multiwords
from gistline.engines.hybrid.training.lexicon import pronunciations

FLAT = Acoustics({}, np.zeros(len(PHONES), np.float32))
TEXT = ["i see you", "i see you", "the sea is warm", "we see the sea", "we know the sea", "you know me"]


def recogniser(text=TEXT, order=3, pairs=frozenset(), language=2.0):
    sentences = with_multiwords([line.split() for line in text], pairs)
    return Recogniser(
        FLAT, SHORTEST, *compile_graph(mixture(sentences, [], order, 1)), Weights(language, 0.0, 200.0, 10**5)
    )


def posteriors(phones, frames=4, sure=0.9):
    chances = np.full((len(phones) * frames, len(PHONES)), (1 - sure) / (len(PHONES) - 1))
    chances[np.arange(len(chances)), np.repeat(phones, frames)] = sure
    return np.log(chances).astype(np.float32)


def said(text):
    return posteriors([p for word in text.split() for p in ([SILENCE] if word == "-" else pronunciations(word)[0])])


def texts(words):
    return " ".join(word.text for word in words)


@pytest.mark.parametrize("text", ["i see you", "we know the sea", "- we see - the sea -", "me warm is", "-"])
def test_language_model_spells_homophones_and_unseen_orders_are_still_found(text):
    assert texts(recogniser().transcribe(said(text))).split() == text.replace("-", "").split()


def test_trigram_knows_what_the_bigram_cannot():
    text = ["we can see"] * 3 + ["a can sea"] * 2
    assert [texts(recogniser(text, order).transcribe(said("a can sea"))) for order in (2, 3)] == [
        "a can see",
        "a can sea",
    ]


def test_multiword_is_heard_run_together_and_given_as_its_words():
    gonna = posteriors([PHONES.index(name) for name in "GCL G AH N AX".split()])
    words = recogniser(["going to see"], pairs={("going", "to")}).transcribe(gonna)
    assert [word[:3] for word in words] == [("going", 0, 16), ("to", 16, 20)]


@pytest.mark.parametrize("language", [0.5, 3.0])
def test_confidence_is_the_mean_over_phones_of_each_phones_mean_log_posterior(language):
    s, iy = pronunciations("see")[0]
    frames = np.vstack([posteriors([s], 2, 0.5), posteriors([s], 4, 0.8), posteriors([iy], 12, 0.9)])
    with_priors = FLAT._replace(log_priors=np.linspace(-4, -3.9, len(PHONES), dtype=np.float32))
    (word,) = recogniser(language=language)._replace(acoustics=with_priors).transcribe(frames)
    assert word.confidence == pytest.approx(((2 * np.log(0.5) + 4 * np.log(0.8)) / 6 + np.log(0.9)) / 2)


def test_phone_shorter_than_its_minimum_is_not_heard():
    blip = np.vstack([said("- -"), posteriors(pronunciations("me")[0], 2, 0.999), said("- -")])
    patient = recogniser()._replace(durations=np.full(len(PHONES), 8))
    assert (texts(recogniser().transcribe(blip)), texts(patient.transcribe(blip))) == ("me", "")


def test_posteriors_are_divided_by_priors():
    frames = said("me")
    m, w = PHONES.index("M"), PHONES.index("W")
    frames[:4, w] = frames[:4, m]
    for common, heard in ((m, "we"), (w, "me")):
        priors = np.where(np.arange(len(PHONES)) == common, 1, 0).astype(np.float32)
        assert texts(recogniser()._replace(acoustics=Acoustics({}, priors)).transcribe(frames)) == heard


@settings(max_examples=15)
@given(st.integers(0, 1000), st.lists(st.integers(0, 150), max_size=4))
def test_search_finds_the_same_words_however_the_frames_are_cut(seed, cuts):
    frames = log_softmax(3 * np.random.default_rng(seed).standard_normal((150, len(PHONES)), np.float32))
    whole = search = recogniser().begin()
    for part in np.split(frames, sorted(cuts)):
        search.advance(frames[:9]).best()
        search = search.advance(part)
    assert search.best() == whole.advance(frames).best()


def score_of(phones, lengths, frames):
    return frames[np.arange(len(frames)), np.repeat(phones, lengths)].sum()


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_alignment_is_the_best_of_all_paths(seed):
    frames = np.random.default_rng(seed).standard_normal((9, len(PHONES)), np.float32)
    slots = [[(), (SILENCE,)], [(1, 30), (31,)], [(2,)]]
    best = max(
        score_of(phones, lengths, frames)
        for phones in (sum(choice, ()) for choice in product(*slots))
        for lengths in product(*(range(SHORTEST[phone], 9) for phone in phones))
        if sum(lengths) == 9
    )
    assert score_of(*Script(slots, SHORTEST).align(frames), frames) == pytest.approx(best)
    assert not len(Script(slots, SHORTEST).align(frames[:2])[0])


def test_streams_are_averaged_in_the_log_domain_over_nine_frames():
    frames = np.arange(12, dtype=np.float32)[:, None]
    assert in_context(frames)[[0, 6]].tolist() == [[0, 0, 0, 0, 0, 1, 2, 3, 4], list(range(2, 11))]
    fixed = {"plp": lambda rows: np.log([[0.9, 0.1]] * len(rows)), "msg": lambda rows: np.log([[0.5, 0.5]] * len(rows))}
    combined = Acoustics(fixed, np.zeros(2)).log_posteriors({"plp": frames, "msg": frames})
    np.testing.assert_allclose(np.exp(combined), [[0.75, 0.25]] * 12)
