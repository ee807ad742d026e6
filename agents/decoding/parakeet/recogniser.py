"""The default recogniser: the transducer for the wording, and rescoring wherever it tends to fail."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from agents.decoding.parakeet.candidates import Decoded
from agents.decoding.parakeet.ctc import Ctc
from agents.decoding.parakeet.evidence import words_of
from agents.decoding.parakeet.language import foreign_penalties, is_foreign
from agents.decoding.parakeet.numbers import settle_numbers
from agents.decoding.parakeet.pieces import FRAME_SECONDS, MEL_RATE
from agents.decoding.parakeet.rescoring import Gap, Rescorer
from agents.decoding.parakeet.spotting import spot
from agents.decoding.parakeet.transducer import Transducer
from agents.decoding.parakeet.vocabulary import Vocabulary
from agents.shared.language import is_english
from agents.shared.mel import with_fewer_bins
from agents.shared.signals import Floats, unpack
from schemas.audio import Features, Heard

_TEMPO = 1.2
"""The transducer hears speech this much faster. Its work falls in proportion, and only rare names suffer."""
_SHORT_SECONDS = 8
_PADDING = 0.12, 0.25
"""Seconds of quiet put around a short window. Without them the transducer may invent a last digit, or hear nothing."""
_QUIETEST_SHARE = 1 / 15

_FEW_WORDS = 8
_UNSURE_BELOW = -0.3
"""A mean log posterior. Speech that really is in another language lies above it, and drift into one below."""

_LEAST_GAP = 0.9
"""Seconds. Long pauses were cut out, so a gap this long between words holds sound."""
_CREDIBLE_FROM = -0.5
"""The mean log posterior that the CTC model's words need to be added."""
_FILLERS = frozenset("uh um ah eh er oh mm hm hmm mhm huh a".split())


def _ctc_bins(features: Features) -> Floats:
    """The CTC model's 80 bins. They are made from the transducer's 128, but a record of version 1 holds both."""
    arrays = {name: unpack(array) for name, array in features.arrays.items()}
    return arrays["mel80"] if "mel80" in arrays else with_fewer_bins(arrays["mel128"], arrays["mean_and_scale"], 80)


def _padded(mel: Floats, padding: tuple[float, float]) -> Floats:
    quiet = mel[np.argsort(mel.mean(axis=1))[: math.ceil(len(mel) * _QUIETEST_SHARE)]].mean(axis=0)
    lead, tail = (np.tile(quiet, (round(seconds * MEL_RATE), 1)) for seconds in padding)
    return np.concatenate([lead, mel, tail])


def sped_up(mel: Floats) -> Floats:
    places = np.arange(0, len(mel) - 1, _TEMPO)
    before, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
    return np.asarray(mel[before] * (1 - share) + mel[before + 1] * share)


def _mean(words: list[Heard], measure: str) -> float:
    return sum(word.evidence[measure] for word in words) / len(words) if words else -math.inf


def _in_english(words: list[Heard]) -> bool:
    return is_english(" ".join(word.text for word in words))


def _may_be_foreign(words: list[Heard]) -> bool:
    return not _in_english(words) or any(is_foreign(word.text, "en") for word in words)


def _with_gaps_filled(words: list[Heard], rescorer: Rescorer, start: float, end: float) -> Iterator[Heard]:
    """Add what the CTC model hears where the transducer has no words. It looks between two times."""
    for gap in map(Gap._make, pairwise([None, *words, None])):
        if not words or min(gap.end, end) - max(gap.start, start) >= _LEAST_GAP:
            found = rescorer.ctc_words(gap)
            if _mean([word for word in found if word.text not in _FILLERS], "ctc_posterior") > _CREDIBLE_FROM:
                yield from found
        if gap.after:
            yield gap.after


class Parakeet:
    def __init__(
        self, pruned: Transducer, full: Transducer, ctc: Ctc, vocabulary: Callable[[], Vocabulary] = Vocabulary
    ) -> None:
        """`pruned` is as good as `full` in English alone."""
        self._pruned, self._full = pruned, full
        self._ctc = ctc
        self._vocabulary = vocabulary
        self._penalties = cache(partial(foreign_penalties, full.pieces))

    def __call__(self, features: Features) -> list[Heard]:
        profile = features.voicemail.profile
        seconds = features.arrays["mel128"].shape[0] / MEL_RATE
        lead, _ = padding = _PADDING if seconds < _SHORT_SECONDS else (0, 0)
        mel, expects_english = _padded(unpack(features.arrays["mel128"]), padding), profile.language == "en"
        decoded = self._transcribe(self._pruned if expects_english else self._full, mel, profile.language)
        if expects_english and _may_be_foreign(decoded.words):
            decoded = self._transcribe(self._full, mel, profile.language)
        words = spot(decoded, self._vocabulary(), features.voicemail)
        rescorer = Rescorer(decoded.model, mel, self._ctc, lambda: _padded(_ctc_bins(features), padding))
        # The CTC model knows only English. A few words do not show their language, so there the setting decides.
        few = len(words) < _FEW_WORDS
        if words and few and expects_english and (sure := _mean(words, "posterior")) < _UNSURE_BELOW:
            other = rescorer.ctc_words(Gap())
            words = other if _mean(other, "ctc_posterior") > max(sure, _CREDIBLE_FROM) else words
        if _in_english(words) and (expects_english or not few):
            words = list(_with_gaps_filled(words, rescorer, lead, lead + seconds))
            words = settle_numbers(words, rescorer, profile.region)
        return [replace(word, start=max(word.start - lead, 0), end=max(word.end - lead, 0)) for word in words]

    def _transcribe(self, model: Transducer, mel: Floats, language: str) -> Decoded:
        """Decode freely; then, if unsure words have strayed from the language's letters, again without those."""
        frames = model.listen(sped_up(mel))
        words = words_of(model, frames, steps := model.search(frames), FRAME_SECONDS * _TEMPO)
        foreign = [word for word in words if is_foreign(word.text, language)]
        may_have_drifted = len(words) < _FEW_WORDS or (language == "en" and _in_english(words))
        if foreign and may_have_drifted and _mean(foreign, "posterior") < _UNSURE_BELOW:
            held = model.search(frames, self._penalties(language))
            if held_words := words_of(model, frames, held, FRAME_SECONDS * _TEMPO):
                steps, words = held, held_words
        return Decoded(model, frames, steps, words, FRAME_SECONDS * _TEMPO)
