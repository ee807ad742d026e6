"""The hybrid engine's decoding stage: one search for each voicemail, carried on from window to window.

After each window comes the best path as if the message ended there. Later speech can change it, so a hypothesis holds
the words from the first that changed, and its `context_start` is the sample from which they replace those before.
"""

import re
from collections.abc import Callable

import numpy as np

from agents.agent import OutputFilter, Session, Stateful
from agents.decoding.hybrid.phones import PHONES
from agents.decoding.hybrid.recogniser import EVIDENCE, Recogniser, Spoken
from agents.decoding.hybrid.search import Ending
from agents.shared.frames import FRAME_SECONDS, context_frames
from agents.shared.signals import unpack
from schemas.audio import RATE, End, Features, Heard, Hypothesis
from schemas.record import Record
from schemas.voicemail import Voicemail

_STEP = round(FRAME_SECONDS * RATE)
_UNSETTLED = 12
"""A window's last frames lack what follows them. If the next window has them as context, it judges them again."""


class _Decoder(Session[Features | End]):
    def __init__(self, recogniser: Recogniser, output: OutputFilter) -> None:
        self._recogniser = recogniser
        self._output = output
        self._search = recogniser.begin()
        self._posteriors = np.zeros((0, len(PHONES)), np.float32)
        self._samples = np.zeros(0, np.int64)
        """Where in the recording each frame starts."""
        self._path: list[Ending] = []

    def feed(self, piece: Features | End) -> list[Record]:
        return self._output.push(piece if isinstance(piece, End) else self._decode(piece))

    def _decode(self, piece: Features) -> Hypothesis:
        settled = self._search.frames
        self._hear(piece)
        scores = self._recogniser.acoustics.log_likelihoods(self._posteriors[settled:])
        self._search = self._search.advance(scores[:-_UNSETTLED])
        path = self._search.advance(scores[-_UNSETTLED:]).best()
        same = 0
        while same < min(len(path), len(self._path)) and path[same] == self._path[same] and path[same].end <= settled:
            same += 1
        self._path, start = path, path[same - 1].end if same else 0
        words = list(map(self._heard, self._recogniser.spoken(path[same:], self._posteriors, start)))
        changed_from = int(self._samples[start]) if start < len(self._samples) else piece.window.start
        return Hypothesis(
            voicemail=piece.voicemail,
            index=piece.index,
            window=piece.window,
            context_start=changed_from,
            words=words,
        )

    def _hear(self, window: Features) -> None:
        context, streams = context_frames(window), {name: unpack(array) for name, array in window.arrays.items()}
        again = min(context, len(self._posteriors) - self._search.frames)
        skipped = max(context - 2 * _UNSETTLED, 0)
        fresh = self._recogniser.acoustics.log_posteriors({name: rows[skipped:] for name, rows in streams.items()})
        samples = np.concatenate([np.arange(span.start, span.end, _STEP) for span in window.spans])[context:]
        fresh = fresh[context - again - skipped :][: again + len(samples)]
        self._posteriors = np.vstack([self._posteriors[: len(self._posteriors) - again], fresh])
        self._samples = np.concatenate([self._samples, samples])

    def _heard(self, word: Spoken) -> Heard:
        start, end = int(self._samples[word.start]), int(self._samples[word.end - 1]) + _STEP
        return Heard(re.sub(r"^i\b", "I", word.text), start / RATE, end / RATE, {EVIDENCE: word.confidence})


class HybridDecodingAgent(Stateful[Features | End]):
    def __init__(self, recogniser: Recogniser, new_filter: Callable[[], OutputFilter]) -> None:
        self._recogniser = recogniser
        self._new_filter = new_filter

    def open(self, voicemail: Voicemail) -> Session[Features | End]:
        return _Decoder(self._recogniser, self._new_filter())
