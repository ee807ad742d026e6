"""Finds, by what the corpus teaches, the values that no longer hold. The rules know only the wordings that they list.

It never rewrites: a value is only left out, and only when a rival that does hold is there to take its place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.shared.encoder import Vectors
from agents.summary.dictation import LONGEST_EXTENSION
from agents.summary.recurrent import Weights, forward
from agents.summary.rivals import are_rivals, family_of, is_place, stem
from agents.summary.tokens import Kind, Token, is_proper, negated, starts_sentence

ENCODER_LAYERS = 2
"""The lower ones. The top one adds nothing."""
_NEAREST_VALUES = 12
_STALE_FROM = 0.25
_PHONE_STALE_FROM = 0.85
"""Higher, as a second number that does hold is common, and costs more to lose."""
_MARGIN = 0.15


class Kin(NamedTuple):
    """The places of a value's neighbours in its family."""

    rivals: Sequence[int] = ()
    echoes: Sequence[int] = ()
    """The same value, said again."""


def _family(tokens: Sequence[Token], at: int) -> str | None:
    """Wider than the rules' families: "the park" may give way to "Joe's"."""
    if tokens[at].kind is Kind.PHONE:
        return "phone"
    return family_of(tokens, at) or ("name" if is_place(tokens, at) else None)


def find_kin(tokens: Sequence[Token]) -> list[Kin]:
    families: dict[str, list[int]] = {}
    for at in range(len(tokens)):
        if family := _family(tokens, at):
            families.setdefault(family, []).append(at)
    kin = [Kin()] * len(tokens)
    for family, places in families.items():
        stems = {at: stem(tokens[at]) for at in places}
        for order, at in enumerate(places):
            near = places[max(order - _NEAREST_VALUES, 0) : order + _NEAREST_VALUES + 1]
            others = [other for other in near if stems[other] != stems[at]]
            kin[at] = Kin(
                others if family in ("phone", "name") else [other for other in others if are_rivals(tokens, at, other)],
                [other for other in near if stems[other] == stems[at] and other != at],
            )
    return kin


def _nearness(at: int, others: Sequence[int]) -> list[float]:
    """Whether there is one after the token, and how near; then the same before it."""
    row: list[float] = []
    for way in (1, -1):
        distances = [way * (other - at) for other in others if way * (other - at) > 0]
        row += [1, 6 / (5 + min(distances))] if distances else [0, 0]
    return row


def _alike(one: Token, other: Token) -> bool:
    """Whether one could be a slip for the other, as 5172 is for 5127."""
    return len(one.key) == len(other.key) > 2 and sum(map(str.__ne__, one.key, other.key)) <= 2


def value_features(tokens: Sequence[Token], kin: Sequence[Kin], layers: Vectors) -> Vectors:
    """One row a token. `layers` is the encoder's (layer, word, width) for the words that the tokens came from."""
    negation = negated(tokens)
    rows = [
        [
            is_proper(tokens, at),
            starts_sentence(tokens, at),
            token.mark == ",",
            token.mark == "?",
            token.ends_sentence,
            token.hesitates,
            token.stale,
            negation[at],
            8 / (8 + at),
            8 / (7 + len(tokens) - at),
            *(token.kind is kind for kind in Kind),
            *_nearness(at, rivals),
            *_nearness(at, [other for other in rivals if tokens[other].kind is token.kind]),
            *_nearness(at, [other for other in rivals if _alike(token, tokens[other])]),
            *_nearness(at, echoes),
        ]
        for at, (token, (rivals, echoes)) in enumerate(zip(tokens, kin, strict=True))
    ]
    encoded = layers[:ENCODER_LAYERS, [token.start for token in tokens]]
    return np.hstack([*encoded, 3 * np.array(rows, np.float32)])  # Scaled up, as they are few beside the encoder's.


def _is_whole(token: Token) -> bool:
    """Whether it is a phone number that an extension, or a few digits said again, cannot stand in for."""
    return token.kind is Kind.PHONE and len(token.text) > LONGEST_EXTENSION


def find_superseded(tokens: Sequence[Token], layers: Vectors, networks: Sequence[Weights]) -> dict[int, int]:
    """For each value that no longer holds, the one that does. Both are named by their token's `start`."""
    kin = find_kin(tokens)
    if not any(rivals for rivals, _ in kin):
        return {}
    features = value_features(tokens, kin, layers)
    stale, wanted = np.mean([forward(weights, features).chances for weights in networks], axis=0).T
    found = {}
    for at, (token, (rivals, _)) in enumerate(zip(tokens, kin, strict=True)):
        heirs = [
            other
            for other in rivals
            if stale[other] < stale[at] - _MARGIN and _is_whole(tokens[other]) >= _is_whole(token)
        ]
        if heirs and stale[at] >= (_PHONE_STALE_FROM if token.kind is Kind.PHONE else _STALE_FROM):
            found[token.start] = tokens[max(heirs, key=lambda other: wanted[other] - stale[other])].start
    return found
