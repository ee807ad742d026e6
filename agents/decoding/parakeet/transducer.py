"""Greedy, time-synchronous decoding of a token-and-duration transducer (Xu et al., 2023)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.decoding.parakeet.pieces import Pieces
from agents.shared.signals import Floats, Network

_STATE_WIDTH = 4 * 640
_MOST_TOKENS_A_FRAME = 10


class Step(NamedTuple):
    """A token, and how many frames the search moved on after it."""

    token: int
    frame: int
    duration: int
    logits: Floats
    """For the pieces, then the blank."""
    prediction: Floats
    state: Floats
    """The predictor's output and state before the token."""


class Place(NamedTuple):
    """Where a search stands: its frame, and the predictor's output and state."""

    frame: int
    prediction: Floats
    state: Floats


@dataclass(frozen=True)
class Transducer:
    encoder: Network
    predictor: Network
    joint: Network
    pieces: Pieces

    def listen(self, mel: Floats) -> Floats:
        """The encoder's frames."""
        return np.asarray(self.encoder(mel=mel)[0][0])

    def start(self) -> list[Floats]:
        """The predictor's output and state before any token."""
        return self.predictor(token=np.array([self.pieces.blank]), state=np.zeros((1, _STATE_WIDTH), np.float32))

    def search(self, frames: Floats, penalties: Floats | None = None, start: Place | None = None) -> list[Step]:
        """Take the best step each time. `penalties`, one for each piece and the blank, steer the choice.

        A search that sticks on a frame is a loop: all but its first token there are undone, and it moves on.
        """
        blank = self.pieces.blank
        frame, prediction, state = start or Place(0, *self.start())
        steps: list[Step] = []
        on_this_frame: list[tuple[Floats, Floats]] = []
        while frame < len(frames):
            logits = self.joint(frame=frames[frame : frame + 1], prediction=prediction)[0][0]
            scores = logits[: blank + 1]
            token = int((scores if penalties is None else scores - penalties).argmax())
            duration = max(int(logits[blank + 1 :].argmax()), int(token == blank))
            if token != blank:
                steps.append(Step(token, frame, duration, scores, prediction, state))
                prediction, state = self.predictor(token=np.array([token]), state=state)
                on_this_frame.append((prediction, state))
            if not duration and len(on_this_frame) == _MOST_TOKENS_A_FRAME:
                del steps[1 - _MOST_TOKENS_A_FRAME :]
                (prediction, state), duration = on_this_frame[0], 1
            if duration:
                frame += duration
                on_this_frame.clear()
        return steps
