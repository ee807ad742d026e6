"""The confidence stage: a voicemail's windows become one transcript, each word with the chance that it is right."""

from collections.abc import Callable

from agents.agent import Session, Stateful
from agents.confidence import overlap_merge
from agents.confidence.calibration import Calibration
from agents.confidence.names import WithNames
from agents.shared.cards import mask_cards, undecided_from
from schemas.audio import RATE, End, Heard, Hypothesis, Window
from schemas.errors import BadInputError
from schemas.record import Record
from schemas.speech import Partial, Speech, Transcript
from schemas.voicemail import Voicemail

Join = Callable[[list[Heard], Hypothesis], list[Heard]]
"""Gives the words so far, from those before a window and its hypothesis."""

_LEAST_SPEECH_SECONDS = 0.4
"""With this much sure speech, a voicemail without words was not understood; with less, it is a hang-up."""


class _Assembler(Session[Hypothesis | End]):
    def __init__(self, calibration: Calibration | WithNames, join: Join) -> None:
        self._calibration = calibration
        self._join = join
        self._windows: list[Window] = []
        self._words: list[Heard] = []

    def feed(self, piece: Hypothesis | End) -> list[Record]:
        if isinstance(piece, End):
            return [Transcript(voicemail=piece.voicemail, speech=self._whole(piece))]
        self._windows.append(piece.window)
        self._words = self._join(self._words, piece)
        if piece.voicemail.lane != "live":
            return []
        decided = self._words[: undecided_from([word.text for word in self._words])]
        words = mask_cards(self._calibration.words(decided))
        so_far = Speech(status="ok", duration=piece.window.end / RATE, words=words)
        return [Partial(voicemail=piece.voicemail, speech=so_far)]

    def _whole(self, end: End) -> Speech:
        if end.windows != self._windows:
            raise BadInputError("The windows that were decoded are not those that the voicemail was cut into.")
        return Speech(
            status="ok" if self._words or end.speech >= _LEAST_SPEECH_SECONDS else "no_speech",
            duration=end.duration,
            words=mask_cards(self._calibration.words(self._words)),
            cut_short=end.cut_short,
        )


class ConfidenceAgent(Stateful[Hypothesis | End]):
    """Serves any engine, given that engine's calibration. A live call also gets a partial after each window."""

    def __init__(self, calibration: Calibration | WithNames, join: Join = overlap_merge.join) -> None:
        self._calibration = calibration
        self._join = join

    def open(self, voicemail: Voicemail) -> Session[Hypothesis | End]:
        return _Assembler(self._calibration, self._join)
