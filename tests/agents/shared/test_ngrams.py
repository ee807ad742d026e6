import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.category.language_models import LanguageModels, Recipe
from agents.category.symbols import STOP_WORDS, symbols
from agents.shared.ngrams import END, NgramModel, Vocabulary

SMOOTHINGS = ["linear", "absolute", "good-turing", "witten-bell"]
sentence = st.lists(st.sampled_from("abcd"), max_size=8)
sentences = st.lists(sentence, min_size=1, max_size=8)


def probability(model, symbol, context):
    """p(symbol | the start of a sentence, context)."""
    ids = model.vocabulary.join([[*context, symbol]])[:-1]
    whole, before = (model.log_likelihoods(part)[-1, 0] for part in (ids, ids[:-1]))
    return math.exp(whole - before)


@given(sentences, st.integers(1, 7), st.sampled_from(SMOOTHINGS), st.lists(st.sampled_from("abcdz"), max_size=7))
def test_every_context_has_a_distribution_with_nothing_impossible(training, order, smoothing, context):
    model = NgramModel.train(training, order, smoothing)
    found = [probability(model, symbol, context) for symbol in model.vocabulary.symbols[1:]]
    assert min(found) > 0
    assert sum(found) == pytest.approx(1)


@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [
        ("witten-bell", 2 / (3 + 2)),  # "a" has 3 followers, of 2 kinds.
        ("linear", 2 / 3 * (1 - 2 / 9)),  # Of 9 bigrams, 2 are seen once.
        ("absolute", (2 - 2 / (2 + 2 * 2)) / 3),  # 2 kinds are seen once, and 2 twice.
    ],
)
def test_a_seen_bigram_has_its_textbook_probability(smoothing, expected):
    model = NgramModel.train(["ab", "ab", "ac"], 2, smoothing)
    assert probability(model, "b", "a") == pytest.approx(expected)


def test_good_turing_discounts_by_the_counts_of_counts():
    once, twice = [[f"x{n}"] for n in range(10)], [[f"y{n}"] for n in range(2)]
    model = NgramModel.train(once + twice * 2, 2, "good-turing")
    # 20 bigrams are seen once and 4 twice, so a count of 1 becomes 2 * 4 / 20.
    assert probability(model, "x0", []) == pytest.approx(0.4 / 14)


def test_unseen_symbols_share_the_rest_as_they_do_one_order_down():
    training = ["ab", "ab", "ac", "d", "dd"]
    bigrams, unigrams = NgramModel.train(training, 2), NgramModel.train(training, 1)
    ratios = [probability(model, "d", "a") / probability(model, END, "a") for model in (bigrams, unigrams)]
    assert ratios[0] == pytest.approx(ratios[1])


@given(sentences, sentences, st.integers(1, 6), st.sampled_from(SMOOTHINGS))
def test_one_pass_scores_every_order_and_keeps_sentences_apart(training, tests, order, smoothing):
    full, lower = NgramModel.train(training, 7, smoothing), NgramModel.train(training, order, smoothing)
    together = full.log_likelihoods(full.vocabulary.join(tests))[order - 1]
    assert together == pytest.approx([lower.log_likelihoods(lower.vocabulary.join([one]))[-1, 0] for one in tests])


def test_a_weight_counts_as_copies():
    weighted, copied = NgramModel.train(["ab", "ac"], 3, weights=[3, 1]), NgramModel.train(["ab"] * 3 + ["ac"], 3)
    assert probability(weighted, "b", "a") == pytest.approx(probability(copied, "b", "a"))


def test_rare_words_teach_the_chance_of_an_unknown_one():
    training = [["call", name] for name in ("ana", "bo", "cy")]
    model = NgramModel.train(training, 2, vocabulary=Vocabulary.of(training, min_count=2))
    assert probability(model, "zed", ["call"]) == pytest.approx(3 / 4)


@pytest.mark.parametrize(("training", "order"), [([], 2), (["a"], 0), (["a"], 8)])
def test_an_impossible_model_is_refused(training, order):
    with pytest.raises(ValueError, match="order from 1 to 7"):
        NgramModel.train(training, order)


def test_the_four_representations():
    text = "It’s about the MEETINGS, room 12."
    assert symbols(text, "plain") == ["it's", "about", "the", "meetings", "room", "0"]
    assert symbols(text, "stem")[3] == "meet"
    assert symbols(text, "stop") == ["meetings", "room", "0"]
    assert symbols("Hi, Al", "char") == list("hi al")
    assert len(STOP_WORDS) == 56


def test_word_order_tells_classes_apart_only_from_bigrams_on():
    models = LanguageModels.train(["not now fine", "now not fine"] * 2, np.array([0, 1] * 2), Recipe(order=2))
    unigrams, bigrams = models.log_joints(["now not fine"])[:, 0]
    assert unigrams[0] == pytest.approx(unigrams[1])
    assert bigrams[1] > bigrams[0] + 1


def test_priors_are_the_training_shares():
    models = LanguageModels.train(["hello"] * 4, np.array([0, 1, 1, 1]), Recipe())
    assert np.exp(models.log_priors) == pytest.approx([0.25, 0.75])
    assert models.log_joints(["hello"])[-1, 0].argmax() == 1
