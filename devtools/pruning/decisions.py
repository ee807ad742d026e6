"""The choices that the decoder makes from the encoder's output, in a form that has gradients."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from agents.decoding.parakeet.transducer import Transducer
from agents.shared.signals import Floats

_DURATION_WEIGHT = 0.3

Decisions = Callable[[Tensor], list[tuple[float, Tensor]]]
"""From the encoder's output to each kind of choice: its weight, and a row of logits for each time that it is made."""


def transducer_decisions(model: Transducer, weight: Floats, bias: Floats) -> Decisions:
    """The token and the duration at each step of the greedy search. `weight` and `bias` are the joint network's."""

    def decide(output: Tensor) -> list[tuple[float, Tensor]]:
        frames, places, predictions = output.detach().numpy(), [], []

        def joint(frame: Floats, prediction: Floats) -> list[Floats]:
            places.append(int((frames == frame).all(axis=1).argmax()))
            predictions.append(prediction)
            return model.joint(frame=frame, prediction=prediction)

        replace(model, joint=joint).search(frames)
        hidden = (output[places] + torch.from_numpy(np.concatenate(predictions))).relu()
        logits = hidden @ torch.from_numpy(weight).T + torch.from_numpy(bias)
        tokens, durations = logits.tensor_split([model.pieces.blank + 1], dim=1)
        return [(1, tokens), (_DURATION_WEIGHT, durations)]

    return decide
