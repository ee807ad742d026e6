"""Decodes parts of one window again, chiefly with the CTC model, which neither skips nor loops."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from agents.decoding.parakeet.beam import Beam
from agents.decoding.parakeet.ctc import Ctc
from agents.decoding.parakeet.pieces import FRAME_SECONDS, MEL_RATE, Lexicon, Reading
from agents.decoding.parakeet.transducer import Transducer
from agents.shared.signals import Floats
from schemas.audio import Heard

_MARGIN = 0.6
"""Seconds heard on either side of a gap."""
_SAME_TIME = 0.4


class Gap(NamedTuple):
    """What lies between two of the transducer's words. None stands for an edge of the window."""

    before: Heard | None = None
    after: Heard | None = None

    @property
    def start(self) -> float:
        return self.before.end if self.before else 0

    @property
    def end(self) -> float:
        return self.after.start if self.after else math.inf


def _cut(frames: Floats, offset: float, start: float, end: float) -> tuple[Floats, float]:
    """The frames between two times, and the time of the first. `offset` is the time of `frames[0]`."""
    first, last = (round(min(max((time - offset) / FRAME_SECONDS, 0), len(frames))) for time in (start, end))
    return frames[first:last], offset + first * FRAME_SECONDS


def _around(mel: Floats, gap: Gap) -> tuple[int, int]:
    return round(max((gap.start - _MARGIN) * MEL_RATE, 0)), round(min((gap.end + _MARGIN) * MEL_RATE, len(mel)))


def _twin(word: Heard, others: list[Heard]) -> Heard | None:
    twins = (other for other in others if other.bare == word.bare and abs(other.start - word.start) < _SAME_TIME)
    return min(twins, key=lambda twin: abs(twin.start - word.start), default=None)


class Rescorer:
    """Each model comes with its features of the window. Times are seconds into those."""

    def __init__(self, transducer: Transducer, transducer_mel: Floats, ctc: Ctc, ctc_mel: Callable[[], Floats]) -> None:
        """`ctc_mel` is called only if that model is asked, as for most windows it is not."""
        self._transducer, self._transducer_mel = transducer, transducer_mel
        self._ctc, self._ctc_mel = ctc, cache(ctc_mel)
        self._heard: list[tuple[int, int, Floats]] = []

    def ctc_words(self, gap: Gap) -> list[Heard]:
        return self._ctc.best(*self._posteriors(gap))

    def ctc_readings(self, gap: Gap, allowed: list[str]) -> list[Reading]:
        return self._ctc.readings(*self._posteriors(gap), Lexicon(self._ctc.pieces, allowed))

    def transducer_readings(self, gap: Gap, allowed: list[str]) -> list[Reading]:
        first, last = _around(self._transducer_mel, gap)
        frames = self._transducer.listen(self._transducer_mel[first:last])
        # A word may come out a frame earlier or later than it did before, so the neighbours are allowed too.
        neighbours = [word.bare for word in gap if word]
        beam = Beam(self._transducer, Lexicon(self._transducer.pieces, [*allowed, *neighbours]))
        readings = beam.readings(*_cut(frames, first / MEL_RATE, gap.start - FRAME_SECONDS, gap.end))
        return [
            Reading([word for word in words if word.bare in allowed or word.bare.isdigit()], odds)
            for words, odds in readings
        ]

    def _listen(self, gap: Gap) -> tuple[Floats, float]:
        first, last = _around(self._ctc_mel(), gap)
        for known_first, known_last, posteriors in self._heard:
            if known_first <= first and last <= known_last:
                return posteriors, known_first / MEL_RATE
        self._heard.append((first, last, self._ctc.listen(self._ctc_mel()[first:last])))
        return self._heard[-1][2], first / MEL_RATE

    def _posteriors(self, gap: Gap) -> tuple[Floats, float]:
        """The models time a word differently, so an edge is where the CTC model heard the same word, if it did."""
        posteriors, offset = self._listen(gap)
        words = self._ctc.best(posteriors, offset)
        start, end = gap.start, gap.end
        if gap.before:
            twin = _twin(gap.before, words)
            earlier = [word.end for word in words if (word.start + word.end) / 2 < start]
            start = twin.end if twin else max(earlier, default=offset)
        if gap.after:
            twin = _twin(gap.after, words)
            later = [word.start for word in words if word.start > end - FRAME_SECONDS]
            end = twin.start if twin else min(later, default=math.inf)
        return _cut(posteriors, offset, start, end)
