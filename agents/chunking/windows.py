"""Drops long pauses from a stream of frames, and cuts what is left into windows.

Stored audio gets the longest windows that fit a record, cut in pauses, because the recogniser does best with a whole
message. A live call gets a window every few seconds. Either kind is led by context: speech that the window before has
already covered, so that a word or a number on the cut is heard whole once.

    quiet ----> speaking   after `_ONSET` frames in a row above `_SPEECH_STARTS`, or one if speech has only just stopped
    speaking -> quiet      at a frame below `_SPEECH_GOES_ON`

Every frame of speech is kept, with a few on each side of it. The rest of a pause is dropped.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from agents.chunking.detector import FRAME, Frame
from schemas.audio import RATE


def _frames(seconds: float) -> int:
    return round(seconds * RATE / FRAME)


_SPEECH_STARTS = 0.4
_SPEECH_GOES_ON = 0.25
_ONSET = 3
"""So many frames in a row must sound like speech, and not be steady, before any is kept."""
_JUST_SPOKE = _frames(0.6)
"""For this long after speech has stopped, one frame is enough to start it again."""
_KEPT_BEFORE = 5
_KEPT_AFTER = 4

LONGEST_WIDEBAND = _frames(15.5)
"""As much as fits a chunk at 16 kHz."""
LONGEST = _frames(23.5)
"""As much as fits a record of features."""
_CUT_BETWEEN = (0.55, 0.88)
_CLEAN_BREAK = _frames(0.8)
_CONTEXT = (_frames(1.5), _frames(3))

_LIVE_WAIT = _frames(3.7)
_LIVE_PAUSE = _frames(0.5)
_LIVE_SHORTEST = _frames(2.5)
_LIVE_LONG_PAUSE = _frames(0.9)
"""After this, even a word or two is decoded. They are often the "bye", and then a hang-up finds nothing left to do."""
_LIVE_CONTEXT = (_frames(4), _frames(6))
"""It is heard twice, so it sets what a live call costs. With half as much, words and digits are lost."""

_WIDEBAND_FROM = 4400 * FRAME // RATE
_WIDEBAND_SHARE = 1e-5


class Cut(NamedTuple):
    context: list[Frame]
    frames: list[Frame]


def is_wideband(frames: list[Frame]) -> bool:
    """Whether anything would be lost at 8 kHz."""
    spectra = np.fft.rfft(np.stack([frame.samples for frame in frames[::4]]) * np.hanning(FRAME))
    power = (np.abs(spectra) ** 2).sum(axis=0)
    return bool(power[_WIDEBAND_FROM:].sum() > _WIDEBAND_SHARE * power.sum())


class Windows:
    """Takes one voicemail's frames in order."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._speaking = False
        self._onset = 0
        self._quiet_for = _JUST_SPOKE
        self._before_speech: deque[Frame] = deque(maxlen=_JUST_SPOKE)
        self._kept: list[Frame] = []
        self._context = 0
        """How many of the kept frames have been in a window."""

    def push(self, frame: Frame) -> list[Cut]:
        self._follow_speech(frame)
        self._before_speech.append(frame)
        if self._speaking:
            # Keep the frames from just before the chance of speech began to rise.
            rise = next(place for place, early in enumerate(self._before_speech) if early.speech >= _SPEECH_GOES_ON)
            for _ in range(rise - _KEPT_BEFORE):
                self._before_speech.popleft()
        cuts = []
        while self._before_speech and self._quiet_for <= _KEPT_AFTER:
            self._kept.append(self._before_speech.popleft())
            if len(self._kept) == LONGEST or (len(self._kept) == LONGEST_WIDEBAND and is_wideband(self._kept)):
                cuts.append(self._cut_full_window())
        if self._live and self._is_due(frame):
            cuts.append(self._cut(len(self._kept), _LIVE_CONTEXT))
        return cuts

    def finish(self) -> list[Cut]:
        return [Cut(self._kept[: self._context], self._kept[self._context :])] if self._has_new_speech() else []

    def _follow_speech(self, frame: Frame) -> None:
        self._onset = self._onset + 1 if frame.speech >= _SPEECH_STARTS and not frame.steady else 0
        if self._speaking:
            self._speaking = frame.speech >= _SPEECH_GOES_ON
        else:
            self._speaking = self._onset >= (1 if self._quiet_for < _JUST_SPOKE else _ONSET)
        self._quiet_for = 0 if self._speaking else self._quiet_for + 1

    def _has_new_speech(self) -> bool:
        return any(frame.speech >= _SPEECH_GOES_ON for frame in self._kept[self._context :])

    def _is_due(self, now: Frame) -> bool:
        """A live window leaves when its first word has waited long enough, or early in a pause: it may be the last."""
        waiting = len(self._kept) - self._context
        if not waiting:
            return False
        paused = self._quiet_for >= (_LIVE_PAUSE if waiting >= _LIVE_SHORTEST else _LIVE_LONG_PAUSE)
        return (paused or now.number - self._kept[self._context].number >= _LIVE_WAIT) and self._has_new_speech()

    def _dropped_before(self, place: int) -> int:
        return self._kept[place].number - self._kept[place - 1].number - 1

    def _best_pause(self, first: int, last: int) -> int:
        """The place among the kept frames that is least likely to be inside a word or a sentence."""

        def quietness(place: int) -> float:
            around = self._kept[max(place - 4, 0) : place + 4]
            return sum(1 - frame.speech for frame in around) + self._dropped_before(place) / 4

        return max(range(first, last), key=quietness)

    def _cut_full_window(self) -> Cut:
        place = self._best_pause(*(round(share * len(self._kept)) for share in _CUT_BETWEEN))
        return self._cut(place, None if self._dropped_before(place) >= _CLEAN_BREAK else _CONTEXT)

    def _cut(self, place: int, context: tuple[int, int] | None) -> Cut:
        """End a window at `place`, and keep between the least and the most of `context` for the next one."""
        cut = Cut(self._kept[: self._context], self._kept[self._context : place])
        start = place
        if context:
            least, most = context
            start = self._best_pause(place - most, place - least) if place > most else 0
        self._kept, self._context = self._kept[start:], place - start
        return cut
