"""Chooses the search's weights and the confidence calibration on held-out speech."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import expit

from agents.confidence.calibration import Calibration
from agents.decoding.hybrid.recogniser import EVIDENCE, Recogniser
from agents.decoding.hybrid.search import Weights
from agents.shared.signals import Floats

_LANGUAGE_WEIGHTS = (2.0, 2.5, 3.0, 3.5, 4.0, 4.5)
_WORD_PENALTIES = (-1.5, 0.0, 1.5, 3.0)
_BEAM = 12.0
"""In units of the language model's log probability."""
_MOST_TOKENS = 5000


class HeldOut(NamedTuple):
    words: list[str]
    log_posteriors: Floats


def weights(language: float = 3.0, word_penalty: float = 0.0) -> Weights:
    return Weights(language, word_penalty, _BEAM * language, _MOST_TOKENS)


def word_error_rate(recogniser: Recogniser, held_out: Sequence[HeldOut]) -> float:
    heard = ([word.text for word in recogniser.transcribe(each.log_posteriors)] for each in held_out)
    errors = sum(Levenshtein.distance(each.words, words) for each, words in zip(held_out, heard, strict=True))
    return errors / sum(len(each.words) for each in held_out)


def tune(recogniser: Recogniser, held_out: Sequence[HeldOut]) -> Recogniser:
    """Try a grid of weights. Errors on a few hundred words are noisy, so choose by a quadratic fitted to them all."""
    grid = list(product(_LANGUAGE_WEIGHTS, _WORD_PENALTIES))
    rates = [word_error_rate(recogniser._replace(weights=weights(*point)), held_out) for point in grid]
    terms = np.array([[1, x, y, x * x, x * y, y * y] for x, y in grid])
    smoothed = terms @ np.linalg.lstsq(terms, rates)[0]
    return recogniser._replace(weights=weights(*grid[smoothed.argmin()]))


def calibrate(recogniser: Recogniser, held_out: Sequence[HeldOut]) -> Calibration:
    """Fit a logistic curve from a word's confidence measure to whether it was right, by Newton's method."""
    rows, right = [], []
    for each in held_out:
        heard = recogniser.transcribe(each.log_posteriors)
        edits = Levenshtein.editops([word.text for word in heard], each.words)
        wrong = {edit.src_pos for edit in edits if edit.tag != "insert"}
        rows += [[1, word.confidence] for word in heard]
        right += [place not in wrong for place in range(len(heard))]
    inputs, fitted = np.reshape(rows, (-1, 2)), np.zeros(2)
    for _ in range(20):  # A standard normal prior keeps the fit finite when every word is right, or none is.
        chances = expit(inputs @ fitted)
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + np.eye(2)
        fitted += np.linalg.solve(curvature, inputs.T @ (right - chances) - fitted)
    return Calibration(float(fitted[0]), {EVIDENCE: float(fitted[1])})
